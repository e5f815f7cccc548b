export {
  type Correction,
  type CorrectionOptions,
  correctCheckout,
  type OutstandingAction,
} from './checkout/correct.ts';
export { type ClassifyOptions, classify } from './classify.ts';
export { type Client, createClient, type VendorMethod } from './client.ts';
export {
  type Discovered,
  type DiscoverOptions,
  type Discovery,
  type DiscoveryFailure,
  discover,
} from './discovery/discover.ts';
export type { Decision, RequestReason, StopReason, UcpEvent, WaitSource } from './events.ts';
export type { KeyFormat } from './journal/identity.ts';
export type { Lock, Retention, Store } from './journal/store.ts';
export type { Auth, CallOptions, ClientOptions, Sign } from './options.ts';
export type * from './outcome.ts';
export type { Challenge } from './protocol/challenge.ts';
export type { Effect, Operation, OperationName } from './protocol/operations.ts';
export type * from './protocol/resources.ts';
export type { Kind, Layer, Meaning, Reply, Verdict } from './protocol/verdict.ts';
export type { Policy } from './retry/policy.ts';
export type { Runtime } from './runtime.ts';
export { type MemoryStoreOptions, memoryStore } from './stores/memory.ts';
export type { HttpOptions } from './transports/http.ts';
export type { Channel, Envelope, Transport, Wire, WireRequest } from './transports/transport.ts';
