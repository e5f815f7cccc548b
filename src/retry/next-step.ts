import type { RequestReason, StopReason, WaitSource } from '../events.ts';
import { isTransient, isWatchable, type Progress } from './progress.ts';

/** What limits a call, apart from its own progress. Times are on the monotonic clock. */
export interface Bounds {
  now: number;
  deadline: number;
  /** No request before this: the business asked. */
  holdUntil: number;
  /** The checkout's `expires_at`. */
  expiresAt: number;
  requestsLeft: number;
  aborted: boolean;
  online: boolean;
}

export type Step =
  | { action: 'stop'; reason: StopReason }
  /** Only the reply to the send in flight can move things on. */
  | { action: 'await_reply' }
  | RequestStep;

export interface RequestStep {
  action: 'send' | 'read';
  reason: RequestReason;
  at: number;
  /** What sets `at`. */
  source: WaitSource;
}

const stop = (reason: StopReason): Step => ({ action: 'stop', reason });
const AWAIT_REPLY: Step = { action: 'await_reply' };
const OFFLINE_CHECK_MS = 200;

/** The whole retry policy: what to do next, and when. Pure. */
export function nextStep(progress: Progress, bounds: Bounds): Step {
  if (progress.answer) return stop('answered');
  const step = wanted(progress);
  if (!('at' in step)) return step;
  const bounded = applyBounds(step, progress, bounds);
  // A send in flight has its own timeout, which also heeds the deadline and an abort.
  return bounded.action === 'stop' && progress.inFlight ? AWAIT_REPLY : bounded;
}

function wanted(progress: Progress): Step {
  const { state, look, quietUntil, nextReadAt, nextSendAt, sendsLeft } = progress;
  const read = (reason: RequestReason, at = nextReadAt, source: WaitSource = 'poll'): Step => ({
    action: 'read',
    reason,
    at,
    source,
  });
  // A read that got a 403 or a 404 would get it again.
  const readsWork = !look || !!look.resource || isTransient(look);
  const polls = isWatchable(progress) && readsWork;

  // Read while waiting: a lost reply then costs seconds, and not a whole timeout.
  if (progress.inFlight) {
    return polls && progress.operation.effect === 'complete' ? read('slow_reply') : AWAIT_REPLY;
  }
  // An accepted completion is never sent again.
  if (state === 'accepted') return readsWork ? read('follow_accepted') : stop('unsettled');

  if (progress.readable && (state !== 'unsent' || progress.refusal)) {
    const reason = progress.refusal ? 'confirm_refusal' : 'in_doubt';
    // An unchanged resource means nothing until the lost send has had time to finish.
    if (!progress.lookedAfterQuiet) {
      return polls && (!look || nextReadAt < quietUntil)
        ? read(reason)
        : read(reason, quietUntil, 'quiet_period');
    }
    // With no resend to bring an answer, a failed read is worth another try.
    const worthRetry = readsWork && progress.looksLeft > 0;
    if (!look?.resource && !sendsLeft && worthRetry) return read(reason, nextReadAt, 'backoff');
  }

  if (!sendsLeft) {
    return stop(progress.sends < progress.policy.maxAttempts ? 'unsettled' : 'max_attempts');
  }
  // Many businesses do not lock a key in flight, so a resend inside the quiet period charges twice.
  return {
    action: 'send',
    reason: progress.sends || state !== 'unsent' ? 'resend' : 'first',
    at: Math.max(nextSendAt, quietUntil),
    source: quietUntil > nextSendAt ? 'quiet_period' : 'backoff',
  };
}

function applyBounds(request: RequestStep, progress: Progress, bounds: Bounds): Step {
  const { now, deadline, holdUntil } = bounds;
  if (bounds.aborted) return stop('aborted');
  if (bounds.requestsLeft <= 0) return stop('max_requests');
  if (now >= deadline) return stop('deadline');

  let step = request;
  if (holdUntil >= deadline) {
    // The wait is longer than the call. One read may still spare the buyer an `unknown`.
    const inDoubt = progress.state === 'doubt' || progress.state === 'conflict';
    const mayLook = inDoubt && !progress.look && now >= (progress.readsHeldUntil ?? now);
    if (request.action !== 'read' || !mayLook) return stop('retry_after');
    step = { ...request, reason: 'last_look', at: now };
  } else if (holdUntil > request.at) {
    step = { ...request, at: holdUntil, source: 'retry_after' };
  }
  if (!bounds.online && step.at <= now) {
    step = { ...step, at: now + OFFLINE_CHECK_MS, source: 'offline' };
  }

  // A resend that the deadline is bound to cut off would only add doubt.
  const margin = step.reason === 'resend' ? progress.policy.deadlineMs / 20 : 0;
  const leavesAt = Math.max(step.at, now);
  if (leavesAt + margin >= deadline) return stop('deadline');
  // A call's first request always goes out, or an expired checkout could never be settled.
  const expired = leavesAt >= bounds.expiresAt;
  return expired && (progress.sends || progress.look) ? stop('checkout_expired') : step;
}
