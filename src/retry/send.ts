import type { StopReason } from '../events.ts';
import { derivedIdentity, type Identity, randomIdentity } from '../journal/identity.ts';
import type { OperationRecord } from '../journal/record.ts';
import { DAY, MINUTE } from '../runtime.ts';
import { type Call, startProgress } from './call.ts';
import { type Ending, endingOf } from './conclude.ts';
import { type HeldPage, save } from './held-page.ts';
import { run } from './loop.ts';
import { blankRecord, progressOf, recordAfter } from './recording.ts';

/** A business keeps a key for 24 hours. The margin is for a resend's time on the way. */
export const isKeyOld = ({ connection }: Call, { firstSentAt }: OperationRecord): boolean =>
  connection.runtime.now() - firstSentAt > DAY - 5 * MINUTE;

/** The call's random key and its hashes, which are made once. */
export function draw(call: Call): Promise<Identity> {
  const { runtime, options } = call.connection;
  const isRecorded = call.operation.effect !== 'update' && !!(call.id || call.intent);
  call.drawn ??= randomIdentity(runtime, options.keyFormat, call.payload ?? [], isRecorded);
  return call.drawn;
}

/** Starts a new operation with a fresh key, no sooner than `quietUntil`. */
export async function sendNew(call: Call, held?: HeldPage, quietUntil?: number): Promise<Ending> {
  const { connection, operation, payload = [] } = call;
  const { options, route } = connection;

  if (!held || operation.effect === 'update') {
    const identity = await draw(call);
    const progress = startProgress(call, operation);
    const reason = await run(call, progress, identity);
    if (held) held.quietUntil = progress.quietUntil;
    return withIdentity(endingOf(progress, reason), identity);
  }
  const identity = await (held.derive
    ? derivedIdentity(
        held.derive,
        options.keyFormat,
        payload,
        `${route.endpoint} ${call.name}`,
        held.spent,
      )
    : draw(call));
  return sendRecorded(
    call,
    held,
    { ...blankRecord(call, call.name, 'unsent'), ...identity },
    quietUntil,
  );
}

/** Sends an operation under its record's key, recording each send before it leaves. */
export async function sendRecorded(
  call: Call,
  held: HeldPage,
  record: OperationRecord,
  quietUntil = 0,
): Promise<Ending> {
  const { connection, policy } = call;
  const { runtime } = connection;
  const progress = progressOf(call, call.operation, record);
  progress.quietUntil = Math.max(progress.quietUntil, quietUntil);
  progress.mayBeStale = !!held.derive;

  // Saving is skipped while the stored record says all that matters, as after a lost reply.
  const summary = (state: string, ended?: boolean) => `${state} ${call.holdUntil} ${!!ended}`;
  let saved = summary(record.state);
  const checkpoint = async (stopped?: boolean) => {
    // A refusal that is still being confirmed leaves the record in doubt.
    if (progress.refusal && !stopped) return;
    const after = recordAfter(call, record, progress);
    const current = summary(after.state, progress.reply?.meaning === 'failed');
    // At the end, the time of the last send replaces the estimate made before it.
    const isStale = current !== saved || (stopped && progress.sends && after.state === 'doubt');
    if (isStale && (await save(call, held, after))) saved = current;
  };

  const beforeSend = async (): Promise<StopReason | undefined> => {
    if (progress.state !== 'unsent' && isKeyOld(call, record)) return 'key_expired';
    saved = summary('doubt');
    // After a crash the quiet period counts from `quietFrom`, so the send must leave by then.
    for (let marginMs = Math.max(policy.quietMs / 15, 200), tries = 0; tries < 3; tries++) {
      const since = runtime.monotonic();
      const quietFrom = Math.ceil(runtime.now() + marginMs);
      const written = await save(
        call,
        held,
        { ...record, state: 'doubt', quietFrom, notBefore: 0 },
        'before_send',
      );
      if (!written) return written === false ? 'locked' : 'store_failed';
      const tookMs = runtime.monotonic() - since;
      if (tookMs <= marginMs) return;
      marginMs = Math.min(2 * tookMs, policy.storeTimeoutMs);
    }
    return 'store_failed';
  };

  const reason = await run(call, progress, { ...record, beforeSend, checkpoint });
  if (reason !== 'locked') await checkpoint(true);
  const ending = endingOf(progress, reason);
  if (saved.startsWith('closed')) connection.lastAnswer = { keyHash: record.keyHash, ending };
  return withIdentity(ending, record);
}

const withIdentity = (
  ending: Ending,
  { keyHash, payloadHash }: Pick<OperationRecord, 'keyHash' | 'payloadHash'>,
): Ending => ({
  ...ending,
  keyHash,
  difference: ending.kind === 'conflict' ? { payloadHash } : undefined,
});
