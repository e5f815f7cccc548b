import * as v from 'valibot';
import { DAY, HOUR, MINUTE } from '../runtime.ts';
import type { Retention } from './store.ts';

const RecordSchema = v.object({
  operation: v.string(),
  endpoint: v.string(),
  transport: v.string(),
  profile: v.string(),
  id: v.optional(v.string()),
  key: v.string(),
  keyHash: v.string(),
  payloadHash: v.string(),
  /** A hash of each top-level field, so that a conflict can say which ones differ. */
  fields: v.array(v.object({ name: v.string(), hash: v.string() })),
  /**
   * - `unsent`: every send was turned away, so the key is still good.
   * - `doubt`: a send may have been applied.
   * - `conflict`: in doubt through a 409 alone.
   * - `accepted`: the business is working on it.
   * - `done`: it took effect.
   * - `closed`: it got another definite answer, or was superseded.
   */
  state: v.picklist(['unsent', 'doubt', 'conflict', 'accepted', 'done', 'closed']),
  firstSentAt: v.number(),
  /** When the last send that may still be running left, or 0. */
  quietFrom: v.number(),
  /** The business asked for no request before this time, or 0. */
  notBefore: v.number(),
  savedAt: v.number(),
  kind: v.optional(v.string()),
  code: v.optional(v.string()),
  orderId: v.optional(v.string()),
});

const PageSchema = v.object({
  version: v.literal(1),
  /** Oldest first. For each operation and endpoint: its successes, doubts and waits, and one other. */
  records: v.array(RecordSchema),
  /** Hashes of derived keys that must not be used again. */
  spent: v.array(v.string()),
});

/** What is kept of one operation. Never its payload. Times are epoch milliseconds. */
export type OperationRecord = v.InferOutput<typeof RecordSchema>;

/** The value stored for one resource or intent. */
export type Page = v.InferOutput<typeof PageSchema>;

/** The page in a stored value, or `undefined` if it is unreadable. */
export function readPage(value: unknown): Page | undefined {
  if (value === undefined) return { version: 1, records: [], spent: [] };
  const result = v.safeParse(PageSchema, value);
  return result.success ? result.output : undefined;
}

export const isOpen = ({ state }: Pick<OperationRecord, 'state'>): boolean =>
  state === 'doubt' || state === 'conflict' || state === 'accepted';

/** Of several in doubt, the one whose quiet period ends last, and so covers them all. */
export const latestOpen = (records: OperationRecord[]): OperationRecord | undefined =>
  records.filter(isOpen).sort((a, b) => b.quietFrom - a.quietFrom)[0];

export const isCompletion = ({ operation }: OperationRecord): boolean =>
  operation === 'completeCheckout';

export const isPlaced = (record: OperationRecord): boolean =>
  record.state === 'done' && isCompletion(record);

export const isWaiting = ({ state, notBefore }: OperationRecord): boolean =>
  state === 'unsent' && notBefore > 0;

/** A newer record takes the place of one that has the same. A success, doubt or wait has its own. */
export function placeOf(record: OperationRecord): string {
  const standsAlone =
    record.state === 'done' || isWaiting(record) || (isOpen(record) && record.keyHash);
  return `${record.operation} ${record.endpoint} ${standsAlone ? record.keyHash : 'latest'}`;
}

/** A record from the future means that the clock was set back, so its times move back too. */
export function movedBackTo(now: number, record: OperationRecord): OperationRecord {
  const move = (time: number) => time && time - Math.max(record.savedAt - now, 0);
  const { firstSentAt, quietFrom, notBefore, savedAt } = record;
  return {
    ...record,
    firstSentAt: move(firstSentAt),
    quietFrom: move(quietFrom),
    notBefore: move(notBefore),
    savedAt: move(savedAt),
  };
}

/** Time left until the record expires. */
export const lifeLeft = (record: OperationRecord, now: number): number =>
  Math.max(record.savedAt + (isOpen(record) ? 30 * DAY : 48 * HOUR), record.notBefore) - now;

/** Time left in which `resume()` reports the record: the page may have died before showing it. */
export function resumableFor(record: OperationRecord, now: number): number {
  if (isOpen(record)) return lifeLeft(record, now);
  return isPlaced(record) ? record.savedAt + 10 * MINUTE - now : 0;
}

export const retentionOf = ({ records }: Page, now: number): Retention => ({
  keepMs: Math.max(48 * HOUR, ...records.map((record) => lifeLeft(record, now))),
  listMs: Math.max(0, ...records.map((record) => resumableFor(record, now))),
  durable: records.some(isOpen),
});
