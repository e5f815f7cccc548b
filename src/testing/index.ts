export {
  type BusinessOptions,
  type SeenRequest,
  type SimulatedBusiness,
  simulatedBusiness,
} from './business.ts';
export type { Authorization, Charge } from './checkouts.ts';
export { fastRuntime } from './fast-runtime.ts';
export type { Fault, FaultReply } from './faults.ts';
export { testPayment } from './payment.ts';
export type { PublicJwk } from './signatures.ts';
export { type ContractCase, storeContract } from './store-contract.ts';
export type { Temper } from './tempers.ts';
