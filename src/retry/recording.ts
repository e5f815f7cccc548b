import { safeCode } from '../events.ts';
import { isOpen, type OperationRecord } from '../journal/record.ts';
import type { Operation } from '../protocol/operations.ts';
import { MINUTE } from '../runtime.ts';
import { type Call, startProgress } from './call.ts';
import { answerOf, type Progress, stateOf } from './progress.ts';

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

/** Takes up a recorded operation where it stopped, with what is left of its quiet period. */
export function progressOf(call: Call, operation: Operation, record: OperationRecord): Progress {
  const progress = startProgress(call, operation);
  if (!isOpen(record)) return progress;
  const left = record.quietFrom + progress.policy.quietMs - call.connection.runtime.now();
  progress.quietUntil += Math.max(left, 0);
  progress.state = record.state as Progress['state'];
  return progress;
}

/** A recorded wait binds its own operation in full, and others for a minute at most. */
export function keepWait(call: Call, { notBefore, savedAt }: OperationRecord, own: boolean): void {
  const { runtime } = call.connection;
  const left = (own ? notBefore : Math.min(notBefore, savedAt + MINUTE)) - runtime.now();
  if (left > 0) call.holdUntil = Math.max(call.holdUntil, runtime.monotonic() + left);
}

/** The record as `progress` leaves it. */
export function recordAfter(
  call: Call,
  record: OperationRecord,
  progress: Progress,
): OperationRecord {
  const { operation, policy } = progress;
  const quietUntil = Math.max(progress.quietUntil, progress.originalUntil);
  const answer = answerOf(progress);
  const { runtime } = call.connection;
  const now = runtime.monotonic();
  const toEpoch = (time: number) => Math.ceil(runtime.now() + time - now);
  const stillRuns = answer?.meaning === 'accepted' || answer?.unprocessed;
  if (!answer || stillRuns) {
    return {
      ...record,
      state: stateOf(progress),
      quietFrom: quietUntil > now ? toEpoch(quietUntil - policy.quietMs) : 0,
      notBefore: Math.max(record.notBefore, call.holdUntil > now ? toEpoch(call.holdUntil) : 0),
    };
  }
  const created = operation.effect === 'create' && !!answer.id;
  // Without an intent, a later action with the same payload is another one, such as a second refund.
  const mayRecur = operation.effect === 'action' && !call.intent;
  const tookEffect = created || (answer.kind === 'success' && !mayRecur);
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
