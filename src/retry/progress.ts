import { IDENTITY } from '../protocol/codes.ts';
import type { Operation } from '../protocol/operations.ts';
import { business, judgeResource } from '../protocol/resource-rules.ts';
import type { Verdict } from '../protocol/verdict.ts';
import { backoff, type Policy, pollInterval } from './policy.ts';

/** All that is known of one operation. Times are on the monotonic clock. */
export interface Progress {
  operation: Operation;
  policy: Policy;
  /** Whether there is a read that shows the resource. */
  readable: boolean;
  /** Never returns to `unsent`: only `answer` ends doubt. */
  state: 'unsent' | 'doubt' | 'conflict' | 'accepted';
  /** Whether this call itself saw the completion in progress. */
  sawAccepted?: boolean;
  /** The operation may be another call's, so an accepted completion is not followed to its end. */
  impatient?: boolean;
  /** Another process may have used a later key, so a refusal may be an old one replayed. */
  mayBeStale?: boolean;
  /** The browser resends by itself, so a reply may answer its copy of a send that is still running. */
  mayBeCopied?: boolean;
  /** Spaces reads out, when several operations share one call's requests. */
  pace: number;
  sends: number;
  sendsLeft: number;
  inFlight?: boolean;
  startedAt: number;
  sentAt: number;
  /** Until then a lost send may still be running. */
  quietUntil: number;
  /** Until then the original of a denied copy may still be running. 0 if there is none. */
  originalUntil: number;
  nextSendAt: number;
  nextReadAt: number;
  /** What became of the last send. */
  reply?: Verdict;
  /** The last read since then, and whether it began after the quiet period. */
  look?: Verdict;
  lookedAfterQuiet?: boolean;
  /** How many more reads may fail, once the quiet period is over, before reading is given up. */
  looksLeft: number;
  /** The end of a wait that a read itself was asked for. */
  readsHeldUntil?: number;
  /** A refusal that a read has yet to confirm. */
  refusal?: Verdict;
  answer?: Verdict;
  source?: 'reply' | 'read';
}

/** The moment at which something is learnt, and a number in [0, 1) for jitter. */
export interface Moment {
  now: number;
  random: number;
}

export const LOOKS = 3;

export const isTransient = ({ meaning }: Verdict): boolean =>
  /^(lost|failed|throttled|handshake|unauthorized)$/.test(meaning);

/** Whether a read can show that the operation took effect. An update leaves no such mark. */
export const isWatchable = ({ readable, operation: { effect } }: Progress): boolean =>
  readable && (effect === 'complete' || effect === 'cancel');

/** The state to report and record. A denial that may have answered a copy is doubt until confirmed. */
export const stateOf = ({ state, originalUntil }: Progress): Progress['state'] =>
  state === 'unsent' && originalUntil ? 'doubt' : state;

/** A refusal that no read could confirm still stands, if nothing else is in doubt. */
export const answerOf = (progress: Progress): Verdict | undefined =>
  progress.answer ?? (stateOf(progress) === 'unsent' ? progress.refusal : undefined);

function settle(progress: Progress, answer: Verdict, source: 'reply' | 'read'): void {
  progress.answer = answer;
  progress.originalUntil = 0;
  progress.source = source;
}

function accept(progress: Progress, verdict: Verdict, source: 'reply' | 'read'): void {
  progress.state = 'accepted';
  progress.sawAccepted = true;
  progress.sendsLeft = 0;
  progress.refusal = undefined;
  progress.source = source;
  if (verdict.hasAction || progress.impatient) settle(progress, verdict, source);
}

/** A canceled cart is deleted, so its absence after our send is the success. */
const cartIsGone = ({ operation, state, impatient }: Progress, { meaning }: Verdict) =>
  meaning === 'gone' &&
  !impatient &&
  state === 'doubt' &&
  operation.effect === 'cancel' &&
  operation.resource === 'cart';

export function onSend(progress: Progress, now: number): void {
  if (!progress.sends++) progress.startedAt = now;
  progress.sendsLeft--;
  progress.inFlight = true;
  progress.sentAt = now;
  progress.quietUntil = now + progress.policy.quietMs;
  progress.nextReadAt = now + progress.policy.readAfterMs;
}

/**
 * A one-time token or a firewall can let a request in and deny its copy. A missing identity or
 * scope would have stopped both.
 */
const mayDenyCopyAlone = ({ code = '', challenge }: Verdict) =>
  challenge?.scopes.length === 0 && !IDENTITY.test(code);

function noteDoubt(progress: Progress, verdict: Verdict): void {
  const { meaning } = verdict;
  const isWrite = progress.operation.effect !== 'read';
  const mayStillRun = isWrite && /^(lost|conflict|unusable)$/.test(meaning);
  if (progress.mayBeCopied && isWatchable(progress) && mayDenyCopyAlone(verdict))
    progress.originalUntil = progress.quietUntil;
  else if (meaning === 'answered') progress.originalUntil = 0;
  if (!mayStillRun) progress.quietUntil = progress.sentAt;
  const mayBeApplied = mayStillRun || (isWrite && meaning === 'failed');
  if (!mayBeApplied || progress.state === 'accepted') return;
  if (meaning !== 'conflict') progress.state = 'doubt';
  else if (progress.state === 'unsent') progress.state = 'conflict';
}

/** Takes in what became of the send in flight. */
export function onReply(progress: Progress, verdict: Verdict, { now, random }: Moment): void {
  const { policy, operation } = progress;
  const { kind, meaning } = verdict;
  const doubted = progress.state !== 'unsent';
  noteDoubt(progress, verdict);
  progress.inFlight = progress.lookedAfterQuiet = false;
  progress.reply = verdict;
  progress.look = undefined;
  progress.nextReadAt = progress.nextSendAt = now;
  progress.looksLeft = LOOKS;
  // A server that demands a handshake has not been sent the operation yet.
  if (meaning === 'handshake' && progress.sends === 1) progress.sendsLeft++;

  if (meaning === 'accepted') {
    progress.nextReadAt += pollInterval(now - progress.startedAt) * progress.pace;
    accept(progress, verdict, 'reply');
  } else if (cartIsGone(progress, verdict)) {
    settle(progress, business('success'), 'reply');
  } else if (meaning === 'answered' || meaning === 'refused' || meaning === 'gone') {
    progress.sendsLeft = 0;
    progress.quietUntil = Math.max(progress.quietUntil, progress.originalUntil);
    // Only the operation's own answer clears doubt. This one may never have reached the handler.
    if (doubted && meaning !== 'answered') return;
    // The business may be refusing a copy of a request that succeeded. Chromium makes such copies.
    const suspect = doubted || progress.sends > 1 || progress.mayBeStale || !verdict.resource;
    if (kind !== 'success' && suspect && isWatchable(progress)) progress.refusal = verdict;
    else settle(progress, verdict, 'reply');
  } else if (meaning === 'lost' || meaning === 'failed' || meaning === 'throttled') {
    if (!verdict.retryAfterMs) progress.nextSendAt += backoff(policy, progress.sends, random);
  } else if (meaning === 'conflict' || meaning === 'unusable') {
    progress.sendsLeft = 0;
    if (operation.effect === 'read') settle(progress, verdict, 'reply');
    // Its messages hold once the quiet period has shown no order, unless a lost send may be the cause.
    else if (kind !== 'conflict' && progress.state === 'conflict') {
      progress.refusal = { ...verdict, meaning: 'answered' };
    }
  }
}

/** Takes in a read of the resource that began at `readAt`. */
export function onLook(
  progress: Progress,
  look: Verdict,
  readAt: number,
  { now, random }: Moment,
): void {
  // The same read goes out again at once, with new credentials or a new session.
  const isMended = look.meaning === 'unauthorized' || look.meaning === 'handshake';
  if (isMended && --progress.looksLeft > 0) return;
  const { refusal, state } = progress;
  // Bad credentials, or a checkout that was already gone, would have stopped the original too.
  const stopsBoth = look.kind === 'needs_auth' || (look.meaning === 'gone' && !progress.look);
  if (refusal && state === 'unsent' && stopsBoth) {
    progress.originalUntil = 0;
    progress.quietUntil = progress.sentAt;
  }
  progress.look = look;
  if (look.retryAfterMs) progress.readsHeldUntil = now + look.retryAfterMs;
  progress.lookedAfterQuiet = readAt >= progress.quietUntil && !progress.inFlight;
  progress.nextReadAt = now + pollInterval(now - progress.startedAt) * progress.pace;

  if (!look.resource) {
    if (cartIsGone(progress, look)) settle(progress, business('success'), 'read');
    else if (progress.lookedAfterQuiet && state !== 'accepted') {
      const failures = LOOKS - --progress.looksLeft;
      progress.nextReadAt = now + backoff(progress.policy, failures, random);
    }
    return;
  }
  const verdict = { ...look, ...judgeResource(progress.operation, look) };
  const isFrozen = look.state === 'complete_in_progress' && progress.operation.effect === 'update';
  const hasEnded = look.state === 'completed' || look.state === 'canceled';
  if (verdict.meaning === 'accepted') accept(progress, verdict, 'read');
  else if (hasEnded || isFrozen) settle(progress, verdict, 'read');
  else if (refusal && progress.lookedAfterQuiet) settle(progress, refusal, 'reply');
  // An accepted completion has ended without an order. If only a read showed it, it may have been
  // another's, so our own send gets its quiet period.
  else if (state === 'accepted' && progress.lookedAfterQuiet) settle(progress, verdict, 'read');
}
