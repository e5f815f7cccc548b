import * as v from 'valibot';
import type { UcpEvent } from './events.ts';
import type { KeyFormat } from './journal/identity.ts';
import type { Store } from './journal/store.ts';
import type { Challenge } from './protocol/challenge.ts';
import { compact, isObject } from './protocol/json.ts';
import { type Operation, operations } from './protocol/operations.ts';
import { secureUrl } from './protocol/url.ts';
import type { Policy } from './retry/policy.ts';
import type { Runtime } from './runtime.ts';
import type { HttpOptions } from './transports/http.ts';
import type { Transport, WireRequest } from './transports/transport.ts';

/**
 * Returns the credentials for one request. After a 401 it is called once with the challenge:
 * get new credentials, keep them for later requests, and return them.
 */
export type Auth = (
  challenge?: Challenge,
) => HeadersInit | undefined | Promise<HeadersInit | undefined>;

/** Returns the headers that sign one request. `signer` from `ucp-retry/signing` makes one. */
export type Sign = (request: WireRequest) => Promise<HeadersInit>;

interface SharedOptions {
  /** Sent with every request. */
  headers?: HeadersInit | undefined;
  policy?: Partial<Policy> | undefined;
  /** In a Worker, `(promise) => ctx.waitUntil(promise)`, so that a write outlives a disconnect. */
  waitUntil?: ((promise: Promise<unknown>) => void) | undefined;
}

/** The options of `createClient`. */
export interface ClientOptions<Vendor = Record<string, Operation>>
  extends SharedOptions,
    HttpOptions {
  /** The business's REST base URL or MCP URL. HTTPS, or plain HTTP to loopback. */
  endpoint: string;
  /** The URL of your platform's UCP profile. */
  profile: string;
  /** Where idempotency keys are kept. There is no default, since one in memory would lose them. */
  store: Store;
  /** REST by default. `mcp()` from `ucp-retry/mcp` is the other. */
  transport?: Transport | undefined;
  auth?: Auth | undefined;
  sign?: Sign | undefined;
  /** Hears every event. A listener that throws changes nothing. */
  onEvent?: ((event: UcpEvent) => unknown) | undefined;
  /** Default `uuid`. */
  keyFormat?: KeyFormat | undefined;
  /** A vendor's operations. Each row becomes a method. */
  operations?: Vendor | undefined;
  /** Time and randomness, for tests and demos. */
  runtime?: Runtime | undefined;
}

/** The last argument of every method. */
export interface CallOptions extends SharedOptions {
  /** Ends the call early. It still resolves, to `unknown` if a write may have been applied. */
  signal?: AbortSignal | undefined;
  /** For a create or a vendor's action: names it, so that repeating the call does not do it again. */
  intent?: string | undefined;
  /** The `keyHash` of an operation in doubt that this call replaces. */
  supersede?: string | undefined;
}

export const optionError = (name: string, expected: string) =>
  new TypeError(`ucp-retry: ${name} must be ${expected}`);

/** Messages leave out the value, which may be a credential. */
export function checkOptions<T extends v.GenericSchema>(
  schema: T,
  options: unknown,
): v.InferOutput<T> {
  const result = v.safeParse(schema, options);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const name = v.getDotPath(issue) ?? 'options';
  if (issue.expected === 'never') throw new TypeError(`ucp-retry: unknown option ${name}`);
  if (issue.type === 'custom') throw optionError(name, issue.message);
  throw optionError(name, issue.input === undefined ? 'given' : `${issue.expected}`);
}

export const rule = (expected: string, holds: (value: unknown) => unknown) =>
  v.custom((value) => !!holds(value), expected);

export const toHeaders = (headers?: HeadersInit): Record<string, string> =>
  headers ? Object.fromEntries(new Headers(headers)) : {};

const isFunction = (value: unknown) => typeof value === 'function';
export const hasMethods =
  (...names: string[]) =>
  (value: unknown) =>
    isObject(value) && names.every((name) => isFunction(value[name]));

export const callback = v.optional(rule('a function', isFunction));
export const LABEL = 'a string of 1 to 2048 characters';
export const isLabel = (value: unknown): value is string =>
  typeof value === 'string' && /^\P{Cs}{1,2048}$/u.test(value);
export const label = rule(LABEL, isLabel);
// The upper limit is that of setTimeout.
export const atLeast = (least: number) =>
  v.optional(
    rule(
      `a number from ${least} to 2e9`,
      (value) => typeof value === 'number' && value >= least && value <= 2e9,
    ),
  );
export const httpsUrl = rule(
  'an absolute HTTPS URL without credentials (HTTP for loopback only)',
  secureUrl,
);

export const runtimeOption = v.optional(
  rule('a Runtime', hasMethods('now', 'monotonic', 'timer', 'random', 'uuid', 'online')),
);

export const transportOption = v.optional(
  rule('a transport, such as mcp()', hasMethods('connect')),
);
export const signalOption = v.optional(rule('an AbortSignal', hasMethods('addEventListener')));

const shared = {
  waitUntil: callback,
  headers: v.optional(
    rule('valid HTTP headers, without Idempotency-Key', (value) => {
      try {
        return !toHeaders(value as HeadersInit)['idempotency-key'];
      } catch {}
    }),
  ),
  policy: v.optional(
    v.strictObject({
      maxAttempts: atLeast(1),
      maxRequests: atLeast(1),
      timeoutMs: atLeast(1),
      deadlineMs: atLeast(1),
      quietMs: atLeast(0),
      readAfterMs: atLeast(0),
      backoffMs: atLeast(0),
      storeTimeoutMs: atLeast(1),
      maxReplyBytes: atLeast(1),
    }),
  ),
};

const ClientSchema = v.strictObject({
  ...shared,
  endpoint: httpsUrl,
  profile: httpsUrl,
  store: rule('a store, such as indexedDbStore()', hasMethods('lock', 'read', 'list')),
  transport: transportOption,
  fetch: callback,
  ky: callback,
  auth: callback,
  sign: callback,
  onEvent: callback,
  keyFormat: v.optional(v.picklist(['uuid', 'hex'])),
  runtime: runtimeOption,
  operations: v.optional(v.custom(isObject, 'an object')),
});

const CallSchema = v.strictObject({
  ...shared,
  signal: signalOption,
  intent: v.optional(label),
  supersede: v.optional(label),
});

const OperationSchema = v.strictObject({
  effect: v.picklist(['read', 'create', 'update', 'action']),
  resource: rule('one word', (value) => /^[\w.-]+$/.test(`${value}`)),
  method: v.picklist(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']),
  path: rule('a path that starts with /', (value) => `${value}`[0] === '/'),
  tool: label,
  body: v.optional(label),
});

export function checkClientOptions(options: ClientOptions): void {
  checkOptions(ClientSchema, options);
  for (const [name, row] of Object.entries(options.operations ?? {})) {
    if (name in operations || name === 'resume') throw optionError(`operations.${name}`, 'renamed');
    checkOptions(OperationSchema, row);
  }
}

export function checkCallOptions(options: unknown): CallOptions {
  if (options !== undefined) checkOptions(CallSchema, options);
  return options ?? {};
}

export const policyOverrides = (...layers: SharedOptions[]): Partial<Policy> =>
  Object.assign({}, ...layers.map(({ policy }) => policy && compact(policy)));
