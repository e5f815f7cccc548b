import type { EventDetail, UcpEvent } from '../events.ts';
import type { Identity } from '../journal/identity.ts';
import { type CallOptions, policyOverrides, toHeaders } from '../options.ts';
import type { Challenge } from '../protocol/challenge.ts';
import { compact } from '../protocol/json.ts';
import { type Operation, readerOf } from '../protocol/operations.ts';
import type { Payload } from '../protocol/payload.ts';
import { within } from '../runtime.ts';
import type { Connection, Seen } from './connection.ts';
import type { Bounds } from './next-step.ts';
import { type Policy, policyFor } from './policy.ts';
import { LOOKS, type Progress } from './progress.ts';

/** What the app asked for. */
export interface Task {
  name: string;
  operation: Operation;
  id?: string;
  payload?: Payload;
  /** Creates and vendors' actions only. */
  intent?: string;
}

/** One call of a client method, from its start to its outcome. Times are monotonic. */
export interface Call extends Task {
  connection: Connection;
  options: CallOptions;
  overrides: Partial<Policy>;
  policy: Policy;
  headers: Record<string, string>;
  callId: string;
  trace: UcpEvent[];
  deadline: number;
  holdUntil: number;
  /** The hold is our own cautious delay, and not one that the business named. */
  holdIsGuess?: boolean;
  /** An object, so that the operations of one `resume()` share it. */
  budget: { requestsLeft: number; sharers: number };
  seen: Seen;
  /** How many 429s named no delay. */
  throttles: number;
  /** A 401 whose refresh the next request must wait for. Only the first is answered. */
  unauthorized?: { challenge?: Challenge; stale: Connection['refresh'] };
  refreshed?: boolean;
  /** For the developer. It goes in the outcome, and never in an event. */
  storeError?: string;
  /** The random key for a new operation, with its hashes. */
  drawn?: Promise<Identity>;
  /** The release of a lock that is kept after the outcome. */
  lateRelease?: Promise<unknown>;
}

export function startCall(connection: Connection, task: Task, options: CallOptions): Call {
  const { runtime, seen } = connection;
  const overrides = policyOverrides(connection.options, options);
  const policy = policyFor(task.operation, overrides);
  const now = runtime.monotonic();
  const call: Call = {
    ...task,
    connection,
    options,
    overrides,
    policy,
    headers: { ...connection.headers, ...toHeaders(options.headers) },
    callId: runtime.uuid(),
    trace: [],
    deadline: now + policy.deadlineMs,
    holdUntil: 0,
    throttles: 0,
    budget: { requestsLeft: policy.maxRequests, sharers: 0 },
    seen: seen && seen.id === task.id && task.operation.resource === 'checkout' ? { ...seen } : {},
  };
  // The business may have extended a checkout that looked expired.
  if ((call.seen.expiresAt ?? 0) <= now) call.seen.expiresAt = undefined;
  emit(call, { type: 'start' });
  return call;
}

export function emit({ connection, callId, name, trace }: Call, detail: EventDetail): void {
  const event = { callId, operation: name, at: connection.runtime.now(), ...compact(detail) };
  trace.push(event);
  const { onEvent } = connection.options;
  // A listener that throws, rejects or edits its event changes nothing.
  if (onEvent) (async () => onEvent({ ...event }))().catch(() => {});
}

/** As `within`, and it also gives up at the call's deadline or abort. */
export function withinCall<T>(call: Call, ms: number, work: Promise<T>): Promise<T | undefined> {
  const { runtime } = call.connection;
  return within(
    runtime,
    Math.min(ms, call.deadline - runtime.monotonic()),
    work,
    call.options.signal,
  );
}

export function boundsOf(call: Call): Bounds {
  const { connection, options } = call;
  return {
    now: connection.runtime.monotonic(),
    deadline: call.deadline,
    holdUntil: Math.max(call.holdUntil, connection.holdUntil),
    // Superseding must stay a way out of doubt when the checkout has expired.
    expiresAt: options.supersede ? Infinity : (call.seen.expiresAt ?? Infinity),
    requestsLeft: call.budget.requestsLeft,
    aborted: !!options.signal?.aborted,
    online: connection.runtime.online(),
  };
}

/** The progress of an operation that has not been sent, apart from what `known` says. */
export function startProgress(
  call: Call,
  operation: Operation,
  known?: Partial<Progress>,
): Progress {
  const policy = operation === call.operation ? call.policy : policyFor(operation, call.overrides);
  const now = call.connection.runtime.monotonic();
  return {
    operation,
    policy,
    readable: !!call.id && operation.effect !== 'read' && !!readerOf(operation),
    state: 'unsent',
    pace: call.budget.sharers || 1,
    sends: 0,
    sendsLeft: Math.floor(policy.maxAttempts),
    startedAt: now,
    sentAt: now,
    quietUntil: now,
    originalUntil: 0,
    nextSendAt: now,
    nextReadAt: now,
    looksLeft: LOOKS,
    ...known,
  };
}
