import { sha256 } from '../journal/hash.ts';
import { changedFields, fingerprint, saltedWith } from '../journal/identity.ts';
import { isCompletion, isOpen, isPlaced, type OperationRecord } from '../journal/record.ts';
import { operations } from '../protocol/operations.ts';
import { judgeResource } from '../protocol/resource-rules.ts';
import type { Call } from './call.ts';
import type { Ending } from './conclude.ts';
import { follow, repeat, withoutJournal } from './follow.ts';
import { type HeldPage, holdPage, pageName, put, release, save } from './held-page.ts';
import { blankRecord, keepWait } from './recording.ts';
import { deriverFor, isKeyOld, sendNew, sendRecorded } from './send.ts';

/** An ending, or the finished record to report once the lock is free for others. */
type Result = Ending | { finished: OperationRecord; earlierPayload?: true };

/** The life of a write: take the lock, deal with what is on record, then send. */
export async function write(call: Call): Promise<Ending> {
  const { id, name, operation, options } = call;
  const subject = id ?? (options.intent && (await sha256(options.intent)));
  if (!subject) return sendNew(call);

  const held = await holdPage(call, pageName(call, id ? operation.resource : name, subject));
  if (typeof held === 'string') return withoutJournal(call, held);
  const result = await dealWith(call, held, findEarlier(call, held)).finally(() =>
    release(call, held),
  );
  if ('finished' in result) {
    return { ...(await repeat(call, result.finished)), earlierPayload: result.earlierPayload };
  }
  return result.reason === 'locked' ? withoutJournal(call, 'locked') : result;
}

/** The record that this call must reckon with. A completion outranks the call's own kind. */
function findEarlier(
  call: Call,
  held: HeldPage,
  pastCompletion?: boolean,
): OperationRecord | undefined {
  const { endpoint, transport } = call.connection.route;
  // Another endpoint on this origin counts as the same business only if its transport differs.
  const records = held.records.filter(
    (record) => record.endpoint === endpoint || record.transport !== transport,
  );
  const completions = pastCompletion ? [] : records.filter(isCompletion);
  const own = records.filter(({ operation }) => operation === call.name);
  const unrecorded = !pastCompletion && call.seen.state === 'complete_in_progress';
  return (
    completions.find(isPlaced) ??
    completions.find(isOpen) ??
    (unrecorded && call.operation.effect !== 'cancel'
      ? blankRecord(call, 'completeCheckout', 'accepted')
      : (own.find(isOpen) ?? own.at(-1)))
  );
}

async function dealWith(call: Call, held: HeldPage, earlier?: OperationRecord): Promise<Result> {
  if (!earlier) return sendNew(call, held);
  const { name, operation, options, payload = [] } = call;
  const print = await fingerprint(deriverFor(call, held) ?? saltedWith(earlier.key), payload, true);
  const samePayload = earlier.operation === name && earlier.payloadHash === print.payloadHash;
  const { endpoint, transport, profile } = call.connection.route;
  const same =
    samePayload &&
    earlier.endpoint === endpoint &&
    earlier.transport === transport &&
    earlier.profile === profile;
  const earlierPayload =
    (isCompletion(earlier) && !!earlier.payloadHash && !samePayload) || undefined;
  const supersedes = options.supersede === earlier.keyHash;
  // Identical calls that overlap, as in a double click, are one operation.
  const overlaps = same && earlier.savedAt >= held.waitingSince;
  keepWait(call, earlier, same);

  if (earlier.state === 'done' && (samePayload || isCompletion(earlier))) {
    return { finished: earlier, earlierPayload };
  }
  if (earlier.state === 'closed' && earlier.kind && overlaps) return { finished: earlier };
  if (earlier.state === 'unsent' && same) {
    if (!isKeyOld(call, earlier)) return sendRecorded(call, held, earlier);
    put(call, held, { ...earlier, state: 'closed' });
  }
  if (!isOpen(earlier)) return sendNew(call, held);
  if (same && !supersedes && earlier.state !== 'accepted') return sendRecorded(call, held, earlier);

  // Another operation may have been applied, so find out what became of it first.
  const row = isCompletion(earlier) ? operations.completeCheckout : operation;
  const { progress, ending } = await follow(call, held, row, earlier, earlier.operation !== name);
  const { answer, look, readable } = progress;
  if (answer?.state === 'completed')
    return { ...ending, ...judgeResource(operation, answer), earlierPayload };
  if (answer?.state === 'canceled') return { ...ending, ...judgeResource(operation, answer) };
  if (answer && answer.meaning !== 'accepted') {
    // An accepted completion ended without an order. If this call came later, it is a new one.
    const isOurs = answer.kind === 'success' || (samePayload && (progress.sawAccepted || overlaps));
    return isOurs ? ending : sendNew(call, held);
  }

  const inProgress = look?.state === 'complete_in_progress';
  const quiet = progress.lookedAfterQuiet && (look?.resource || look?.meaning === 'gone');
  const closed = { ...earlier, state: 'closed' } as const;
  if (supersedes && !readable) {
    put(call, held, closed);
    return sendNew(call, held, progress.quietUntil);
  }
  if (supersedes && quiet && !inProgress) {
    await save(call, held, closed);
    return sendNew(call, held);
  }
  const cancelsIt = operation.effect === 'cancel' && isCompletion(earlier);
  if (cancelsIt && (quiet || inProgress) && !held.unreadable) {
    const result = await dealWith(call, held, findEarlier(call, held, true));
    if ('kind' in result && result.kind === 'success') await save(call, held, closed);
    return result;
  }

  const unchanged =
    ending.kind === 'unknown' && ending.reason !== 'aborted' && (look?.resource || !readable);
  if (!unchanged || supersedes || cancelsIt || held.unreadable) return ending;
  return {
    ...ending,
    kind: 'conflict',
    code: 'payload_changed',
    resource: look?.resource,
    repeat: undefined,
    difference: {
      payloadHash: print.payloadHash,
      earlierPayloadHash: earlier.payloadHash,
      changedFields: changedFields(earlier, print),
    },
  };
}
