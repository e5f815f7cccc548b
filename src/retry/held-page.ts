import type { EventDetail } from '../events.ts';
import { hashKey, type KeyedHash } from '../journal/identity.ts';
import {
  lifeLeft,
  movedBackTo,
  type OperationRecord,
  type Page,
  placeOf,
  readPage,
  retentionOf,
} from '../journal/record.ts';
import type { Lock } from '../journal/store.ts';
import { compact } from '../protocol/json.ts';
import { within } from '../runtime.ts';
import { type Call, emit } from './call.ts';
import { askInTime, waitForLock } from './lock-line.ts';
import { blankRecord } from './recording.ts';

/** A resource's records, while this call holds their lock. */
export interface HeldPage extends Omit<Page, 'version'> {
  lock: Lock;
  /** The store's keyed hash, bound to this page, if its keys are derived. */
  derive?: KeyedHash;
  /** When this call began to wait for another's lock (epoch), or Infinity if it did not. */
  waitingSince: number;
  /** The stored value could not be read, so its one record is a stand-in. */
  unreadable: boolean;
  /** The last write, which may still be running after its timeout. */
  writing?: Promise<unknown>;
  /** Until then (monotonic) a lost update, which leaves no record, may still arrive. */
  quietUntil?: number;
}

/**
 * Named by origin, so that a business's REST and MCP endpoints share one lock and see each other's
 * doubt. Each record names its own endpoint, since one origin may also host several businesses.
 */
export const pageName = ({ connection }: Call, resource: string, id: string): string =>
  `${connection.origin} ${resource} ${id}`;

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

export async function holdPage(
  call: Call,
  name: string,
): Promise<HeldPage | 'locked' | 'store_failed'> {
  const { runtime, options } = call.connection;
  const { store } = options;
  const { derive } = store;
  const since = runtime.monotonic();
  const held = await waitForLock(call, name);
  const stored = typeof held === 'object' && (await askInTime(call, () => store.read(name)));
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
  const result: HeldPage = {
    records: records.map((record) => movedBackTo(now, record)),
    spent: page?.spent ?? [],
    derive: derive && ((text) => derive.call(store, `${name} ${text}`)),
    ...held,
    unreadable: !page,
  };
  // Unsaved, a wait would start over with each call until the clock had caught up.
  const ahead = records.find(
    ({ savedAt, notBefore, quietFrom }) => savedAt > now + 5000 && (notBefore || quietFrom),
  );
  if (ahead) await save(call, result, movedBackTo(now, ahead));
  return result;
}

/** After a lost update the lock outlasts the call, or the next write could be overtaken. */
export async function release(
  call: Call,
  { lock, quietUntil = 0 }: Pick<HeldPage, 'lock' | 'quietUntil'>,
): Promise<void> {
  const { runtime } = call.connection;
  const letGo = () => askInTime(call, () => lock.release());
  const leftMs = quietUntil && quietUntil - runtime.monotonic();
  if (leftMs > 0) call.lateRelease = within(runtime, leftMs).then(letGo);
  else await letGo();
}

/** Puts a record in its operation's place. The next `save` stores it. */
export function put({ connection }: Call, held: HeldPage, record: OperationRecord): void {
  const stamped = compact({ ...record, savedAt: connection.runtime.now() });
  const isSame = (other: OperationRecord) =>
    other.keyHash === record.keyHash &&
    other.state === record.state &&
    placeOf(other) === placeOf(record);
  // A record that is only saved again keeps its turn.
  held.records = held.records.some(isSame)
    ? held.records.map((other) => (isSame(other) ? stamped : other))
    : [
        ...held.records.filter(
          (other) => placeOf(other) !== placeOf(record) && other.keyHash !== record.keyHash,
        ),
        stamped,
      ];
  if (held.derive && (record.state === 'done' || record.state === 'closed')) {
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
  // In turn, or a slow write could land on top of a later one.
  const write = async () => held.lock.write(page, retentionOf(page, runtime.now()));
  const writing = held.writing?.then(write, write) ?? write();
  held.writing = writing;
  const result = await askInTime(call, () => writing);
  emitStore(call, reason, since, !!result?.value, record.state);
  return result?.value;
}
