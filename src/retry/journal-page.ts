import { type EventDetail, safeCode } from '../events.ts';
import { askStore, lockPause, tryLock } from '../journal/acquire.ts';
import { hashKey } from '../journal/identity.ts';
import {
  lifeLeft,
  type OperationRecord,
  type Page,
  readPage,
  retentionOf,
} from '../journal/record.ts';
import type { Lock } from '../journal/store.ts';
import { compact } from '../protocol/json.ts';
import { within } from '../runtime.ts';
import { boundsOf, type Call, emit } from './call.ts';
import type { Progress } from './progress.ts';

/** A resource's records, while this call holds their lock. */
export interface HeldPage extends Page {
  name: string;
  lock: Lock;
  /** When this call began to wait for another's lock (epoch), or Infinity if it did not. */
  waitingSince: number;
  /** The stored value could not be read, so its one record is a stand-in. */
  unreadable: boolean;
}

/**
 * Named by origin, so that a business's REST and MCP endpoints share one lock and see each other's
 * doubt. Each record names its own endpoint, since one origin may also host several businesses.
 */
export const pageName = ({ connection }: Call, resource: string, id: string): string =>
  `${connection.origin} ${resource} ${id}`;

/** A record that has no key or payload yet. */
export function blankRecord(
  { connection, id }: Call,
  operation: string,
  state: OperationRecord['state'],
): OperationRecord {
  const now = connection.runtime.now();
  return {
    ...connection.route,
    operation,
    id,
    key: '',
    keyHash: '',
    payloadHash: '',
    fields: [],
    state,
    firstSentAt: now,
    quietFrom: 0,
    notBefore: 0,
    savedAt: now,
  };
}

/** Half of what is left at most, so that a hanging store leaves time to read the checkout. */
export function storeTimeout(call: Call): number {
  const { now, deadline } = boundsOf(call);
  return Math.min(call.policy.storeTimeoutMs, Math.max((deadline - now) / 2, 500));
}

function emitStore(
  call: Call,
  reason: Extract<EventDetail, { type: 'store' }>['reason'],
  since: number,
  ok: boolean,
  record?: string,
): void {
  const durationMs = Math.round(call.connection.runtime.monotonic() - since);
  emit(call, { type: 'store', reason, ok, durationMs, record });
}

/** Waits for the lock, behind this client's earlier calls, so that updates keep their order. */
async function waitForLock(call: Call, name: string) {
  const { runtime, line, options } = call.connection;
  const since = runtime.monotonic();
  const calledAt = runtime.now();
  const ticket = { name, aliveAt: since };
  try {
    for (let waitingSince = Infinity; ; waitingSince = calledAt) {
      ticket.aliveAt = runtime.monotonic();
      // A cancelled Worker request leaves its ticket behind.
      for (const other of line) {
        if (ticket.aliveAt - other.aliveAt > call.policy.storeTimeoutMs + 1000) line.delete(other);
      }
      line.add(ticket);
      if ([...line].find((other) => other.name === name) === ticket) {
        const result = await tryLock(runtime, storeTimeout(call), options.store, name);
        if (!result) return 'store_failed';
        if (result.value) return { lock: result.value, waitingSince };
      }
      const waitedMs = runtime.monotonic() - since;
      // The rest of the call is kept for reading the checkout.
      if (call.options.signal?.aborted || waitedMs > call.policy.deadlineMs * 0.75) return 'locked';
      await within(runtime, lockPause(runtime, waitedMs), undefined, call.options.signal);
    }
  } finally {
    line.delete(ticket);
  }
}

export async function holdPage(
  call: Call,
  name: string,
): Promise<HeldPage | 'locked' | 'store_failed'> {
  const { runtime, options } = call.connection;
  const since = runtime.monotonic();
  const held = await waitForLock(call, name);
  const stored =
    typeof held === 'object' &&
    (await askStore(runtime, storeTimeout(call), () => options.store.read(name)));
  if (!stored) {
    emitStore(call, 'lock', since, false);
    if (typeof held === 'string') return held;
    await release(call, held);
    return 'store_failed';
  }

  const now = runtime.now();
  const page = readPage(stored.value);
  // An unreadable record is doubt, not absence: it may have been a completion sent just now.
  const onCheckout = call.id && call.operation.resource === 'checkout';
  const records = page?.records.filter((record) => lifeLeft(record, now) > 0) ?? [
    {
      ...blankRecord(call, onCheckout ? 'completeCheckout' : call.name, 'doubt'),
      keyHash: await hashKey(name),
      quietFrom: now,
    },
  ];
  emitStore(call, 'lock', since, true, page ? records.at(-1)?.state : 'unreadable');
  return { version: 1, records, spent: page?.spent ?? [], name, ...held, unreadable: !page };
}

export const release = (call: Call, { lock }: { lock: Lock }): Promise<unknown> =>
  askStore(call.connection.runtime, storeTimeout(call), () => lock.release());

/** Puts a record in its operation's place. The next `save` stores it. */
export function put({ connection }: Call, held: HeldPage, record: OperationRecord): void {
  const others = held.records.filter(
    ({ operation, endpoint }) => operation !== record.operation || endpoint !== record.endpoint,
  );
  held.records = [...others, compact({ ...record, savedAt: connection.runtime.now() })];
  if (connection.options.store.derive && (record.state === 'done' || record.state === 'closed')) {
    held.spent = [...held.spent, record.keyHash];
  }
}

/** Resolves to false if the lock was lost, and to `undefined` if the store failed. */
export async function save(
  call: Call,
  held: HeldPage,
  record: OperationRecord,
  reason: 'save' | 'before_send' = 'save',
): Promise<boolean | undefined> {
  const { runtime } = call.connection;
  const since = runtime.monotonic();
  put(call, held, record);
  const page: Page = { version: 1, records: held.records, spent: held.spent };
  const result = await askStore(runtime, storeTimeout(call), () =>
    held.lock.write(page, retentionOf(page, runtime.now())),
  );
  emitStore(call, reason, since, !!result?.value, record.state);
  return result?.value;
}

/** The record as `progress` leaves it. */
export function recordAfter(
  call: Call,
  record: OperationRecord,
  progress: Progress,
): OperationRecord {
  const { answer, operation, state, quietUntil, policy } = progress;
  const { runtime } = call.connection;
  const now = runtime.monotonic();
  const toEpoch = (time: number) => Math.ceil(runtime.now() + time - now);
  const stillRuns = answer?.meaning === 'accepted' || answer?.unprocessed;
  if (!answer || stillRuns) {
    return {
      ...record,
      state,
      quietFrom: quietUntil > now ? toEpoch(quietUntil - policy.quietMs) : 0,
      notBefore: call.holdUntil > now ? toEpoch(call.holdUntil) : 0,
    };
  }
  const created = operation.effect === 'create' && !!answer.id;
  const tookEffect = created || (answer.kind === 'success' && operation.effect !== 'action');
  return {
    ...record,
    id: created ? answer.id : record.id,
    state: tookEffect ? 'done' : 'closed',
    quietFrom: 0,
    notBefore: 0,
    kind: answer.kind,
    code: safeCode(answer.code),
    orderId: answer.orderId,
  };
}
