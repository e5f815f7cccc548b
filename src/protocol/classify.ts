import { type Body, readBody } from './body.ts';
import { parseChallenge } from './challenge.ts';
import { judgeError, judgeKeyInUse } from './error-rules.ts';
import { isObject, isTooDeep } from './json.ts';
import type { Operation } from './operations.ts';
import { errorsIn, judgeResource } from './resource-rules.ts';
import type { Resource } from './resources.ts';
import { msUntil, parseRetryAfter } from './retry-after.ts';
import { secureUrl } from './url.ts';
import type { Reply, Verdict } from './verdict.ts';

/** Judges one reply to `operation` on the resource `id`. Pure; `now` only stands in for `Date`. */
export function classifyReply(
  whole: Reply,
  operation: Operation,
  id: string | undefined,
  now: number,
): Verdict {
  const reply = isTooDeep(whole.body) ? { ...whole, body: null, failure: 'reply_too_deep' } : whole;
  const { status, headers, rpc } = reply;
  const ok = status > 199 && status < 300;
  const body = readBody(reply.body, !ok || !!rpc);
  const messages = body.messages.length ? body.messages : body.problem && [body.problem];
  const continueUrl = secureUrl(body.continue_url)?.href;
  const inHeader = parseRetryAfter(headers.get('retry-after'), headers, now);
  const inError = parseRetryAfter(rpc?.retryAfter, headers, now);
  const retryAfterMs = (inError ?? -1) > (inHeader ?? -1) ? inError : inHeader;

  if (ok && !rpc && !reply.failure && holdsResource(body, operation, id)) {
    const state = operation.resource === 'checkout' ? body.status : undefined;
    const ruling = judgeResource(operation, { state, messages });
    const isRefusal =
      operation.effect === 'complete' &&
      ruling.kind !== 'success' &&
      ruling.meaning === 'answered' &&
      state !== 'canceled';
    const { meaning, kind, layer, code } =
      (isRefusal && judgeKeyInUse(errorsIn(messages))) || ruling;
    return {
      meaning,
      kind,
      layer,
      code,
      resource: body.raw as Resource,
      id: body.id,
      orderId: body.orderId,
      hasAction: body.hasAction,
      expiresInMs: body.expires_at ? msUntil(body.expires_at, headers, now) : undefined,
      state,
      messages,
      continueUrl,
      retryAfterMs,
    };
  }

  // Nothing of another buyer's checkout may reach the app.
  const isAnothers = ok && !!id && (body.id ?? id) !== id;
  const ruling = judgeError(
    isAnothers ? { ...reply, failure: 'wrong_id' } : reply,
    body,
    operation,
  );
  return {
    ...ruling,
    ...(!isAnothers && { messages, continueUrl }),
    retryAfterMs,
    challenge:
      ruling.kind === 'needs_auth' ? parseChallenge(headers.get('www-authenticate')) : undefined,
    unprocessed: status === 401 || status === 429,
  };
}

function holdsResource(body: Body, { resource }: Operation, id?: string): boolean {
  if (body.ucp?.status === 'error') return false;
  if (resource === 'products' && body.raw.products === null) return !errorsIn(body.messages).length;
  if (resource === 'products' || resource === 'product') return isObject(body.raw[resource]);
  if (resource === 'checkout' || resource === 'cart' || resource === 'order') {
    return !!body.id && body.id === (id ?? body.id) && (resource !== 'checkout' || !!body.status);
  }
  return !!body.ucp && !errorsIn(body.messages).length;
}
