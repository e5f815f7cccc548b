import type { Body } from './body.ts';
import {
  BAD_KEY,
  DEFINITE,
  DENIED,
  DISCOVERY,
  GENERIC,
  IDENTITY,
  KEY_IN_USE,
  PAYMENT,
  SIGNATURE,
  STILL_RUNNING,
  UNSHARED,
} from './codes.ts';
import type { Operation } from './operations.ts';
import { business, bySeverity, errorsIn, type Ruling } from './resource-rules.ts';
import type { Message } from './resources.ts';
import type { Kind, Meaning, Reply } from './verdict.ts';

const transport = (meaning: Meaning, kind: Kind, code?: string): Ruling => ({
  meaning,
  kind,
  layer: 'transport',
  code,
});

const firstCode = (errors: Message[], pattern: RegExp) =>
  errors.find(({ code = '' }) => pattern.test(code))?.code;

/** The rows for a reply that holds no resource, in the order that they apply. */
export function judgeError(
  { rpc, failure, ...reply }: Reply,
  body: Body,
  operation: Operation,
): Ruling {
  const ok = reply.status > 199 && reply.status < 300;
  // The HTTP status comes first. A JSON-RPC code decides only under a 2xx.
  const status = (ok && rpc?.status) || reply.status;
  const listed = errorsIn(body.messages);
  const errors = listed.length || !body.problem ? listed : [body.problem];
  const code = errors[0]?.code;
  const named = code ?? (ok ? 'rpc_error' : `http_${status}`);
  const doubt = (meaning: Meaning, cause = named) =>
    transport(
      meaning,
      operation.effect !== 'read' ? 'unknown' : meaning === 'unusable' ? 'rejected' : 'unavailable',
      cause,
    );

  if (status === 429) return transport('throttled', 'unavailable', code ?? 'rate_limited');
  const tooBig = failure?.startsWith('reply_too');
  if (failure && (ok || !tooBig)) return doubt(tooBig ? 'unusable' : 'lost', failure);
  if (rpc?.needsHandshake) return transport('handshake', 'unavailable', 'mcp_handshake');
  if (status < 400 && !ok) return doubt('unusable', 'redirect');

  // A gateway also sends 503 when it stops waiting, and then the business is still at work.
  const inOwnWords = rpc?.retryAfter !== undefined || listed.length || (code && body.raw.content);
  const hasEnded = status === 500 || (status === 503 && inOwnWords);
  if (hasEnded && !firstCode(errors, STILL_RUNNING)) return doubt('failed');
  if (status > 498 || status === 408) return doubt('lost');

  // A 2xx that reports a business error. Some businesses leave `ucp.status` out of it.
  const isResult = ok && !rpc;
  if (isResult && body.ucp?.status !== 'error' && !(body.ucp && !body.id && listed.length)) {
    return doubt('lost', 'unreadable_reply');
  }

  // A row that names a UCP code or messages outranks one that names only a status.
  const byCode = judgeProtocolCodes(errors, status, isResult);
  if (byCode) return byCode;
  if (status === 401) return transport('unauthorized', 'needs_auth', named);

  const missing = status === 404 || status === 410;
  const isBusy = status === 409 || status === 423 || status === 425;
  const declined =
    status === 402 ||
    (status === 403 &&
      operation.effect === 'complete' &&
      /payment failed|declined/i.test(`${errors[0]?.content}`));
  const isDefinite = declined || firstCode(errors, DEFINITE);
  const aboutPayment = status > 399 && !isBusy && firstCode(errors, PAYMENT);
  if (isResult || isDefinite || aboutPayment || listed.length) {
    const gone = missing || firstCode(errors, /^not_found$/);
    const assumed = gone || (isResult && !isDefinite) ? 'unrecoverable' : 'recoverable';
    const ruling =
      bySeverity(errors, assumed) ?? business(declined ? 'needs_correction' : 'unrecoverable');
    ruling.code ??= declined ? 'payment_failed' : undefined;
    if (gone) ruling.meaning = 'gone';
    else if (isDefinite) ruling.meaning = 'answered';
    // Whatever its messages say, it may be turning away a copy of a request that is still running.
    else if (isBusy) ruling.meaning = 'conflict';
    else if (!isResult && GENERIC.test(ruling.code ?? 'bad_request')) ruling.meaning = 'refused';
    return ruling;
  }

  if (status < 400) return doubt('lost');
  if (status === 403) return transport('refused', 'needs_auth', named);
  if (status === 409) return transport('conflict', 'conflict', named);
  // Without an id in the path, or from an MCP endpoint, a 404 is about the route.
  const namesResource = operation.path.includes('{id}') || operation.resource === 'product';
  if (missing && namesResource && !rpc) return business('unrecoverable', 'not_found', 'gone');
  return transport('refused', 'rejected', named);
}

export function judgeKeyInUse(errors: Message[]): Ruling | undefined {
  const code = firstCode(errors, KEY_IN_USE) ?? firstCode(errors, STILL_RUNNING);
  return code ? transport('conflict', 'conflict', code) : undefined;
}

/** Negotiation, discovery, signature, idempotency and identity codes, whatever their severity. */
function judgeProtocolCodes(
  errors: Message[],
  status: number,
  isResult: boolean,
): Ruling | undefined {
  const find = (pattern: RegExp) => firstCode(errors, pattern);

  const unshared = find(UNSHARED) ?? (isResult && find(/^version_unsupported$/));
  if (unshared) return { ...transport('refused', 'incompatible', unshared), layer: 'negotiation' };

  const misconfigured = find(DISCOVERY) ?? find(SIGNATURE) ?? (status !== 409 && find(BAD_KEY));
  if (misconfigured) return transport('refused', 'rejected', misconfigured);

  const inUse = judgeKeyInUse(errors);
  if (inUse) return inUse;

  const identity =
    !isResult && status !== 401 && (find(IDENTITY) ?? (status === 403 && find(DENIED)));
  if (!identity) return;
  const expired = identity === 'identity_required' && status !== 403;
  return transport(expired ? 'unauthorized' : 'refused', 'needs_auth', identity);
}
