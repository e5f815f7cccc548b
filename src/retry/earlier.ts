import { type Fingerprint, fingerprint, saltedWith } from '../journal/identity.ts';
import {
  isCompletion,
  isOpen,
  isPlaced,
  isWaiting,
  latestOpen,
  type OperationRecord,
} from '../journal/record.ts';
import type { Call } from './call.ts';
import type { HeldPage } from './held-page.ts';
import { blankRecord } from './recording.ts';

/** A record that a call must reckon with, and how the call compares with it. */
export interface Earlier {
  record: OperationRecord;
  /** The call's payload, hashed as the record's was. */
  print: Fingerprint;
  samePayload: boolean;
  /** The same payload by the same route, so that the record's key may be used again. */
  same: boolean;
  /** The call may replace the record's operation once that has had its quiet period. */
  supersedes: boolean;
}

async function compare(call: Call, held: HeldPage, record: OperationRecord): Promise<Earlier> {
  const { endpoint, transport, profile } = call.connection.route;
  const print = await fingerprint(held.derive ?? saltedWith(record.key), call.payload ?? [], true);
  const samePayload = record.operation === call.name && record.payloadHash === print.payloadHash;
  const sameRoute =
    record.endpoint === endpoint && record.transport === transport && record.profile === profile;
  // A stand-in has no key hash to name, and no key of ours to protect.
  const supersedes = !record.keyHash || call.options.supersede === record.keyHash;
  return { record, print, samePayload, same: samePayload && sameRoute, supersedes };
}

/**
 * Another transport, or another query such as a new API key, is the same business. Its order is
 * checked by a read, since a success must never be another business's.
 */
function ourRecords(call: Call, held: HeldPage): OperationRecord[] {
  const { endpoint, transport } = call.connection.route;
  const pathOf = (url: string) => url.split('?')[0];
  return held.records.filter(
    (record) =>
      record.endpoint === endpoint ||
      (record.transport !== transport && !isPlaced(record)) ||
      (pathOf(record.endpoint) === pathOf(endpoint) && isOpen(record)),
  );
}

/** Where there is no shared lock, two processes may each have left an operation in doubt. */
export const hasRival = (call: Call, held: HeldPage, record: OperationRecord): boolean =>
  ourRecords(call, held).some(
    (other) =>
      isOpen(other) && other.operation === record.operation && other.keyHash !== record.keyHash,
  );

/** A checkout's completion outranks the call's own kind of record. */
export async function findEarlier(
  call: Call,
  held: HeldPage,
  pastCompletion?: boolean,
): Promise<Earlier | undefined> {
  const ours = ourRecords(call, held);
  const completion =
    !pastCompletion && call.operation.effect !== 'action' && findCompletion(call, held, ours);
  if (completion) return compare(call, held, completion);

  const own = ours.filter(({ operation }) => operation === call.name);
  const open = latestOpen(own);
  for (const record of own.filter((each) => each.state === 'done' || (!open && isWaiting(each)))) {
    const earlier = await compare(call, held, record);
    // An action's intent names one act, so a changed payload must not make it happen again.
    const hasActed = call.operation.effect === 'action' && record.state === 'done';
    if (earlier.samePayload || hasActed) return earlier;
  }
  const record = open ?? own.findLast(({ state }) => state !== 'done');
  return record && compare(call, held, record);
}

function findCompletion(
  call: Call,
  held: HeldPage,
  ours: OperationRecord[],
): OperationRecord | undefined {
  const completions = ours.filter(isCompletion);
  const recorded = completions.find(isPlaced) ?? latestOpen(completions);
  if (recorded) return recorded;

  // At another endpoint: another business's checkout, or ours by another route. It counts only if
  // it came after our own last completion, by the page's order and not by a clock that may jump.
  const { route } = call.connection;
  const last = completions.at(-1);
  const elsewhere = held.records
    .slice(last ? held.records.indexOf(last) : 0)
    .find(
      (record) =>
        isCompletion(record) &&
        (isOpen(record) || (isPlaced(record) && record.transport !== route.transport)),
    );
  if (elsewhere) return { ...elsewhere, ...route, state: 'doubt', keyHash: '', notBefore: 0 };

  // What the client saw before it waited for the lock may be out of date.
  const sawProgress =
    call.seen.state === 'complete_in_progress' && (last?.savedAt ?? 0) < held.waitingSince;
  const mayCancel = call.operation.effect === 'cancel';
  return sawProgress && !mayCancel ? blankRecord(call, 'completeCheckout', 'accepted') : undefined;
}
