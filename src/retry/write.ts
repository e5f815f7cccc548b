import { sha256 } from '../journal/hash.ts';
import { changedFields } from '../journal/identity.ts';
import { isCompletion, isOpen, type OperationRecord } from '../journal/record.ts';
import { operations } from '../protocol/operations.ts';
import { judgeResource } from '../protocol/resource-rules.ts';
import type { Call } from './call.ts';
import type { Ending } from './conclude.ts';
import { type Earlier, findEarlier, hasRival } from './earlier.ts';
import { follow, repeat, withoutJournal } from './follow.ts';
import { type HeldPage, holdPage, pageName, put, release, save } from './held-page.ts';
import { isTransient } from './progress.ts';
import { keepWait } from './recording.ts';
import { draw, isKeyOld, sendNew, sendRecorded } from './send.ts';

/** An ending, or the finished record to report once the lock is free for others. */
type Result = Ending | { finished: OperationRecord; earlierPayload?: true };

/** The life of a write: take the lock, deal with what is on record, then send. */
export async function write(call: Call): Promise<Ending> {
  const { id = '', intent, name, operation } = call;
  if (!id && !intent) return sendNew(call);

  const page = intent
    ? pageName(call, name, await sha256(id + intent))
    : pageName(call, operation.resource, id);
  // Hashing runs on another thread, and so can go on while the lock is taken.
  if (!call.connection.options.store.derive) draw(call);
  const held = await holdPage(call, page);
  if (typeof held === 'string') return withoutJournal(call, held);
  const result = await writeUnderLock(call, held).finally(() => release(call, held));
  if ('finished' in result) {
    return { ...(await repeat(call, result.finished)), earlierPayload: result.earlierPayload };
  }
  return result.reason === 'locked' ? withoutJournal(call, 'locked') : result;
}

/** Identical calls that overlap, as in a double click, are one operation. */
const overlaps = (held: HeldPage, { record, same }: Earlier) =>
  same && record.savedAt >= held.waitingSince;

const doneByAnother = (call: Call, { record, samePayload }: Earlier) =>
  (!!record.payloadHash && !samePayload && !!call.payload) || undefined;

async function writeUnderLock(
  call: Call,
  held: HeldPage,
  pastCompletion?: boolean,
): Promise<Result> {
  const earlier = await findEarlier(call, held, pastCompletion);
  if (!earlier) return sendNew(call, held);
  const { record, same, supersedes } = earlier;
  keepWait(call, record, same);

  if (record.state === 'done')
    return { finished: record, earlierPayload: doneByAnother(call, earlier) };
  if (record.state === 'closed' && record.kind && overlaps(held, earlier))
    return { finished: record };
  if (record.state === 'unsent' && same) {
    if (!isKeyOld(call, record)) return sendRecorded(call, held, record);
    // With derived keys, another process may have sent this one, and its record been overwritten.
    put(call, held, { ...record, state: held.derive ? 'doubt' : 'closed' });
    return writeUnderLock(call, held, pastCompletion);
  }
  if (!isOpen(record)) return sendNew(call, held);
  if (same && !supersedes && record.state !== 'accepted') return sendRecorded(call, held, record);
  return afterFollowing(call, held, earlier);
}

/** Another operation may have been applied, so the call first finds out what became of it. */
async function afterFollowing(call: Call, held: HeldPage, earlier: Earlier): Promise<Result> {
  const { operation } = call;
  const { record, print, samePayload, supersedes } = earlier;
  const row = isCompletion(record) ? operations.completeCheckout : operation;
  const { progress, ending } = await follow(
    call,
    held,
    row,
    record,
    record.operation !== call.name,
  );
  const { answer, look, readable } = progress;
  const moveOn = () =>
    hasRival(call, held, record)
      ? writeUnderLock(call, held)
      : sendNew(call, held, progress.quietUntil);

  if (answer?.state === 'completed' || answer?.state === 'canceled') {
    const earlierPayload = answer.state === 'completed' ? doneByAnother(call, earlier) : undefined;
    return { ...ending, ...judgeResource(operation, answer), earlierPayload };
  }
  if (answer && answer.meaning !== 'accepted') {
    // An accepted completion ended without an order. If this call came later, it is a new one.
    const isOurs = samePayload && (progress.sawAccepted || overlaps(held, earlier));
    return isOurs || answer.kind === 'success' ? ending : moveOn();
  }

  // An order placed over the other transport stands, unless a read says otherwise.
  if (record.kind === 'success' && !look?.resource) {
    return {
      finished: { ...record, state: 'done' },
      earlierPayload: doneByAnother(call, earlier),
    };
  }

  const inProgress = look?.state === 'complete_in_progress';
  // Reading has said all that it can: the resource is unchanged, gone, or not to be read at all.
  const quiet =
    progress.lookedAfterQuiet && look && (!isTransient(look) || look.code === 'http_501');
  const closed = { ...record, state: 'closed', kind: undefined } as const;
  if (supersedes && (!readable || (quiet && !inProgress))) {
    // Without a read the quiet period is still ahead, and the doubt stays stored until the send.
    if (record.keyHash && (readable || hasRival(call, held, record)))
      await save(call, held, closed);
    else put(call, held, closed);
    return moveOn();
  }
  const cancelsIt = operation.effect === 'cancel' && isCompletion(record);
  if (cancelsIt && (quiet || inProgress) && !held.unreadable) {
    const result = await writeUnderLock(call, held, true);
    if ('kind' in result && result.kind === 'success') await save(call, held, closed);
    return result;
  }

  const unchanged =
    ending.kind === 'unknown' && ending.reason !== 'aborted' && (look?.resource || !readable);
  if (!unchanged || supersedes || cancelsIt || held.unreadable) return ending;
  return {
    ...ending,
    kind: 'conflict',
    code: samePayload ? 'route_changed' : 'payload_changed',
    resource: look?.resource,
    repeat: undefined,
    difference: {
      payloadHash: print.payloadHash,
      earlierPayloadHash: record.payloadHash,
      changedFields: changedFields(record, print),
    },
  };
}
