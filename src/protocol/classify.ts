import { type Body, readBody } from './body.ts';
import { parseChallenge } from './challenge.ts';
import {
  BAD_KEY,
  DENIED,
  DISCOVERY,
  IDENTITY,
  KEY_IN_USE,
  PAYMENT,
  SIGNATURE,
  STANDARD,
  STILL_RUNNING,
} from './codes.ts';
import { isObject, isTooDeep } from './json.ts';
import type { Operation } from './operations.ts';
import { business, bySeverity, errorsIn, judgeResource, type Ruling } from './resource-rules.ts';
import type { Resource } from './resources.ts';
import { msUntil, parseRetryAfter } from './retry-after.ts';
import { secureUrl } from './url.ts';
import type { Kind, Layer, Meaning, Reply, Verdict } from './verdict.ts';

const ruling = (
  meaning: Meaning,
  kind: Kind,
  code?: string,
  layer: Layer = 'transport',
): Ruling => ({
  meaning,
  kind,
  layer,
  code,
});

/** Judges one reply to `operation` on the resource `id`. Pure; `now` only stands in for `Date`. */
export function classifyReply(
  reply: Reply,
  operation: Operation,
  id: string | undefined,
  now: number,
): Verdict {
  const { headers, rpc } = reply;
  const tooDeep = isTooDeep(reply.body);
  const body = readBody(tooDeep ? undefined : reply.body, reply.status > 299 || !!rpc);
  const failure = tooDeep ? 'reply_too_deep' : reply.failure;
  const messages = body.messages.length ? body.messages : body.problem && [body.problem];
  const delays = [headers.get('retry-after'), rpc?.retryAfter].flatMap(
    (value) => parseRetryAfter(value, headers, now) ?? [],
  );
  const retryAfterMs = delays.length ? Math.max(...delays) : undefined;
  const continueUrl = secureUrl(body.continue_url)?.href;

  const ok = reply.status > 199 && reply.status < 300;
  const status = (ok && rpc?.status) || reply.status;
  // An error reply holds no resource, though some businesses leave `ucp.status` out of it.
  const isError =
    body.ucp?.status === 'error' || (!!body.ucp && !body.id && errorsIn(messages).length > 0);
  if (
    ok &&
    !rpc &&
    !failure &&
    body.ucp?.status !== 'error' &&
    holdsResource(body, operation, id)
  ) {
    const state = operation.resource === 'checkout' ? body.status : undefined;
    return {
      ...judgeResource(operation, { state, messages }),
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

  const isRead = operation.effect === 'read';
  const code = errorsIn(messages)[0]?.code;
  const named = code ?? (rpc?.code && ok ? 'rpc_error' : `http_${status}`);
  const doubt = (meaning: Meaning, cause = named) =>
    ruling(
      meaning,
      !isRead ? 'unknown' : meaning === 'unusable' ? 'rejected' : 'unavailable',
      cause,
    );
  const tooBig = failure?.startsWith('reply_too');

  const judge = (): Ruling => {
    if (status === 429) return ruling('throttled', 'unavailable', code ?? 'rate_limited');
    if (failure && (ok || !tooBig)) return doubt(tooBig ? 'unusable' : 'lost', failure);
    if (rpc?.needsHandshake) return ruling('handshake', 'unavailable', 'mcp_handshake');
    if (status < 400 && !ok) return doubt('unusable', 'redirect');
    // A gateway also sends 503 when it stops waiting, and then the business is still at work.
    const fromBusiness = rpc?.code || body.messages.length || (code && body.raw.content);
    if (status === 500 || (status === 503 && fromBusiness)) return doubt('failed');
    if (status > 499 || status === 408 || status === 499) return doubt('lost');
    if (ok && !rpc && !isError) {
      return doubt('lost', body.id && id && body.id !== id ? 'wrong_id' : 'unreadable_reply');
    }
    const byCode = judgeCodes(body, status, ok && !rpc, operation);
    if (byCode) return byCode;
    if (status < 400) return doubt('lost', code ?? 'rpc_error');
    if (status === 401) return ruling('unauthorized', 'needs_auth', named);
    if (status === 403) return ruling('refused', 'needs_auth', named);
    if (status === 409) return ruling('conflict', 'conflict', named);
    // Without an id, or from an MCP endpoint, a 404 is about the route.
    if (
      (status === 404 || status === 410) &&
      (operation.path.includes('{id}') || operation.resource === 'product') &&
      !rpc
    ) {
      return business('unrecoverable', 'not_found', 'gone');
    }
    return ruling('refused', 'rejected', named);
  };

  const result = judge();
  const challenge =
    result.kind === 'needs_auth' ? parseChallenge(headers.get('www-authenticate')) : undefined;
  const aboutOurs = !id || !body.id || body.id === id || !ok;
  const unprocessed = status === 401 || status === 429;
  return {
    ...result,
    ...(aboutOurs && { messages, continueUrl }),
    retryAfterMs,
    challenge,
    unprocessed,
  };
}

function holdsResource({ raw, ...body }: Body, { resource }: Operation, id?: string): boolean {
  if (resource === 'products' || resource === 'product') return isObject(raw[resource]);
  if (!/^(checkout|cart|order)$/.test(resource)) return !!body.ucp && !errorsIn(body.messages)[0];
  return !!body.id && body.id === (id ?? body.id) && (resource !== 'checkout' || !!body.status);
}

/** The rows that name a UCP code or messages. `isResult` marks an error reply in a 2xx. */
function judgeCodes(
  { messages, problem }: Body,
  status: number,
  isResult: boolean,
  { effect }: Operation,
): Ruling | undefined {
  const listed = errorsIn(messages);
  const errors = listed.length || !problem ? listed : [problem];
  const find = (pattern: RegExp) => errors.find(({ code = '' }) => pattern.test(code))?.code;

  const unshared =
    find(/^capabilities_incompatible$/) ?? (isResult && find(/^version_unsupported$/));
  if (unshared) return ruling('refused', 'incompatible', unshared, 'negotiation');
  const misconfigured = find(DISCOVERY) ?? find(SIGNATURE) ?? find(BAD_KEY);
  if (misconfigured) return ruling('refused', 'rejected', misconfigured);
  const inUse = find(KEY_IN_USE) ?? (status === 409 && find(STILL_RUNNING));
  if (inUse) return ruling('conflict', 'conflict', inUse);
  const identity = !isResult && (find(IDENTITY) ?? (status === 403 && find(DENIED)));
  if (status === 401) return;
  if (identity) {
    const expired = identity === 'identity_required' && status !== 403;
    return ruling(expired ? 'unauthorized' : 'refused', 'needs_auth', identity);
  }

  const missing = status === 404 || status === 410;
  const declined =
    status === 402 ||
    (status === 403 &&
      effect === 'complete' &&
      /payment failed|declined/i.test(`${problem?.content}`));
  if (!(isResult || declined || listed.length || find(PAYMENT) || find(STANDARD))) return;
  const gone = missing || find(/^not_found$/);
  const assumed = gone || (isResult && !find(PAYMENT)) ? 'unrecoverable' : 'recoverable';
  const result =
    bySeverity(errors, assumed) ?? business(declined ? 'needs_correction' : 'unrecoverable');
  return {
    ...result,
    meaning: gone ? 'gone' : 'answered',
    code: result.code ?? (declined ? 'payment_failed' : undefined),
  };
}
