import { type Decision, type StopReason, safeCode } from '../events.ts';
import type { Outcome } from '../outcome.ts';
import { compact } from '../protocol/json.ts';
import { business } from '../protocol/resource-rules.ts';
import type { Verdict } from '../protocol/verdict.ts';
import { boundsOf, type Call, emit } from './call.ts';
import { answerOf, type Progress, stateOf } from './progress.ts';

/** An outcome before it is put in its public form. */
export interface Ending extends Partial<Omit<Verdict, 'kind'>> {
  kind: Verdict['kind'];
  reason: StopReason;
  source?: 'reply' | 'read' | 'record';
  keyHash?: string;
  repeat?: true;
  earlierPayload?: true;
  /** The fields that only a conflict has. */
  difference?: { payloadHash?: string; earlierPayloadHash?: string; changedFields?: string[] };
}

/** What can truthfully be said of an operation when its loop has stopped. */
export function endingOf(progress: Progress, reason: StopReason): Ending {
  const { reply, look, source } = progress;
  const state = stateOf(progress);
  const known = answerOf(progress);
  if (known) {
    // A decline that came as a 402 holds no checkout, but the read that confirmed it does.
    const resource = known.resource ?? (known.meaning === 'answered' ? look?.resource : undefined);
    return { ...known, resource, reason, source: source ?? 'reply' };
  }
  if (state === 'accepted' && look?.meaning !== 'gone') {
    const { resource, messages } = (look?.resource ? look : reply) ?? {};
    return { ...business('pending'), resource, messages, reason, source };
  }
  if (state === 'conflict' && reply?.meaning === 'conflict') {
    return { ...reply, kind: 'conflict', resource: look?.resource, reason, source: 'reply' };
  }

  const trouble = reply?.code ? reply : look?.resource ? undefined : look;
  const interrupted = /^(aborted|locked|store_failed|\w+_expired)$/.test(reason);
  const unauthorized = trouble?.kind === 'needs_auth' && !interrupted;
  return {
    kind: state !== 'unsent' ? 'unknown' : unauthorized ? 'needs_auth' : 'unavailable',
    layer: 'transport',
    code: (!interrupted && trouble?.code) || reason,
    messages: trouble?.messages,
    challenge: trouble?.challenge,
    reason,
  };
}

/** Turns an ending into the outcome, and ends the call's events. */
export function conclude(call: Call, ending: Ending): Outcome {
  const { kind, layer, code, keyHash, reason } = ending;
  const { now, holdUntil } = boundsOf(call);
  const isOver = kind === 'success' || ending.orderId || ending.state === 'canceled';
  const continueUrl = ending.continueUrl ?? (isOver ? undefined : call.seen.continueUrl);
  const deadEnd = /^(unrecoverable|incompatible|rejected|unavailable)$/.test(kind) && !continueUrl;
  const decision: Decision = kind === 'success' ? kind : deadEnd ? 'abandonment' : 'handoff';
  const asked = holdUntil > now && /^(unavailable|unknown|pending)$/.test(kind);
  const waitMs = asked
    ? holdUntil - now
    : kind === 'unavailable'
      ? call.policy.backoffMs
      : undefined;

  emit(call, { type: 'decision', reason, kind, decision, layer, code: safeCode(code), keyHash });
  return compact({
    kind,
    operation: call.name,
    id: call.id ?? ending.id,
    decision,
    layer,
    code,
    cause: kind === 'unknown' ? code : undefined,
    messages:
      code === 'store_failed'
        ? [{ type: 'error', code, content: call.storeError ?? 'The store did not answer in time.' }]
        : ending.messages,
    resource: ending.resource,
    orderId: ending.orderId,
    continueUrl,
    retryAt: waitMs === undefined ? waitMs : Math.ceil(call.connection.runtime.now() + waitMs),
    challenge: kind === 'needs_auth' ? (ending.challenge ?? { scopes: [], params: {} }) : undefined,
    keyHash,
    source: ending.source,
    repeat: ending.repeat,
    earlierPayload: ending.earlierPayload,
    ...ending.difference,
    trace: call.trace,
  }) as Outcome;
}
