import { isOpen, isPlaced, type OperationRecord } from '../journal/record.ts';
import { type Operation, readerOf } from '../protocol/operations.ts';
import { business, judgeResource } from '../protocol/resource-rules.ts';
import type { Kind } from '../protocol/verdict.ts';
import { type Call, startProgress } from './call.ts';
import { type Ending, endingOf } from './conclude.ts';
import { type HeldPage, save } from './held-page.ts';
import { run } from './loop.ts';
import type { Progress } from './progress.ts';
import { progressOf, recordAfter } from './recording.ts';

/** Follows an open record by reading, without writing to the business, and saves what it learns. */
export async function follow(
  call: Call,
  held: HeldPage,
  operation: Operation,
  record: OperationRecord,
  impatient?: boolean,
): Promise<{ progress: Progress; ending: Ending }> {
  const progress = { ...progressOf(call, operation, record), sendsLeft: 0, impatient };
  const { holdUntil } = call;
  const reason = await run(call, progress);
  const after = recordAfter(call, record, progress);
  // An unreadable value is only ever replaced by an answer.
  if (
    !isOpen(after) ||
    (!held.unreadable && (after.state !== record.state || call.holdUntil > holdUntil))
  ) {
    await save(call, held, after);
  }
  const ending = endingOf(progress, reason);
  if (ending.kind === 'unknown' && held.unreadable) ending.code = 'record_unreadable';
  return { progress, ending: { ...ending, keyHash: record.keyHash || undefined, repeat: true } };
}

/** Without the lock or the record, another tab may be paying. Only a read can say more. */
export async function withoutJournal(
  call: Call,
  reason: 'locked' | 'store_failed',
): Promise<Ending> {
  const progress = startProgress(call, call.operation, {
    state: 'doubt',
    sendsLeft: 0,
    impatient: true,
  });
  await run(call, progress);
  return endingOf(progress, reason);
}

/** Reports an operation that has ended, with the resource as it is now. */
export async function repeat(call: Call, record: OperationRecord): Promise<Ending> {
  const { code } = record;
  const keyHash = record.keyHash || undefined;
  const { lastAnswer } = call.connection;
  const known = { reason: 'repeat', repeat: true, keyHash, source: 'record' } as const;
  if (record.state === 'closed' && lastAnswer?.keyHash === record.keyHash)
    return { ...lastAnswer.ending, ...known };

  call.id ??= record.id;
  const creates = call.operation.effect === 'create' && record.state === 'done';
  const reader = call.id && readerOf(call.operation);
  let look: Ending | undefined;
  if (reader) {
    const progress = startProgress(call, reader);
    // The record has the answer, so the buyer is not kept waiting for the details.
    if (!creates)
      call.deadline = Math.min(call.deadline, progress.startedAt + progress.policy.timeoutMs / 2);
    look = endingOf(progress, await run(call, progress));
  }
  if (look && creates) {
    const unread = !look.resource && look.meaning !== 'gone';
    return { ...look, ...known, source: look.source, kind: unread ? 'unknown' : look.kind };
  }

  const placed = isPlaced(record) || look?.state === 'completed';
  const ruling = placed
    ? judgeResource(call.operation, { state: 'completed' })
    : business(record.kind as Kind, code);
  // A success stays a success when the checkout has vanished or changed.
  const agrees = look?.resource && (look.state === 'completed') === placed;
  const { resource, messages, continueUrl } = (agrees && look) || {};
  return {
    ...ruling,
    ...known,
    orderId: record.orderId ?? look?.orderId,
    resource,
    messages,
    continueUrl,
    source: agrees ? 'read' : 'record',
  };
}
