import { type EventDetail, safeCode } from '../events.ts';
import { toHeaders } from '../options.ts';
import { classifyReply } from '../protocol/classify.ts';
import type { Operation } from '../protocol/operations.ts';
import type { Kind, Reply, Verdict } from '../protocol/verdict.ts';
import { MINUTE } from '../runtime.ts';
import { noReply, sendWire } from '../transports/http.ts';
import type { Envelope, Wire } from '../transports/transport.ts';
import { type Call, emit, withinCall } from './call.ts';
import type { Connection } from './connection.ts';
import { awaitRefresh, credentials } from './credentials.ts';
import { backoff, jitter } from './policy.ts';

/** A request that is ready to leave. */
export interface Prepared {
  wire: Wire;
  operation: Operation;
  requestId: string;
  /** The refresh that its credentials come from. */
  refresh: Connection['refresh'];
}

/** A request on its way. */
export interface Flight {
  verdict: Promise<Verdict>;
  /** Gives up on the reply. Resolves once that is in the trace. */
  abandon(): Promise<void>;
}

export type RequestDetail = Omit<
  Extract<EventDetail, { requestId: string; type: 'send' | 'read' }>,
  'requestId'
>;

/** A transport's own requests are judged as reads. */
const HANDSHAKE = { effect: 'read', resource: 'session', path: '' } as Operation;

const notSent = (kind: Kind, code: string, content: string): Verdict => ({
  meaning: 'refused',
  kind,
  layer: 'transport',
  code,
  messages: [{ type: 'error', code, content }],
  unprocessed: true,
});

/** Builds a request, with fresh credentials and signature. A verdict means that it cannot leave. */
export async function prepare(
  call: Call,
  envelope: Omit<Envelope, 'requestId'>,
): Promise<Prepared | Verdict> {
  const { channel, runtime } = call.connection;
  const failure =
    channel.ready &&
    (await channel.ready(async (wire) => {
      const request = await dress(call, wire, HANDSHAKE, runtime.uuid());
      return launch(call, request, { type: 'read', reason: 'handshake' }, call.policy.timeoutMs)
        .verdict;
    }));
  if (failure) return failure;
  const requestId = runtime.uuid();
  const wire = channel.encode({ ...envelope, requestId });
  if (envelope.key) wire.headers['idempotency-key'] = envelope.key;
  return dress(call, wire, envelope.operation, requestId);
}

async function dress(
  call: Call,
  wire: Wire,
  operation: Operation,
  requestId: string,
): Promise<Prepared | Verdict> {
  const { connection } = call;
  const { auth, sign } = connection.options;
  let problem = 'It did not answer in time.';
  const ask = (hook: () => Promise<HeadersInit | undefined>) =>
    withinCall(
      call,
      call.policy.timeoutMs,
      (async () => toHeaders(await hook()))().catch((error) => {
        problem = `${error}`;
      }),
    );

  if (call.unauthorized) await awaitRefresh(call);
  // A refresh that is under way cannot have supplied these credentials.
  const before = connection.refresh?.pending ? undefined : connection.refresh;
  const identity = auth ? await ask(() => credentials(call, auth)) : {};
  if (!identity) return notSent('needs_auth', 'auth_failed', problem);
  wire.headers = {
    ...call.headers,
    ...identity,
    'ucp-agent': connection.agent,
    'request-id': requestId,
    ...(wire.body && { 'content-type': 'application/json' }),
    ...wire.headers,
  };
  const signature = sign ? await ask(() => sign(wire)) : {};
  if (!signature) return notSent('rejected', 'signing_failed', problem);
  Object.assign(wire.headers, signature);
  return { wire, operation, requestId, refresh: before };
}

/** Sends a request. One that could not be prepared lands at once, with the reason. */
export function launch(
  call: Call,
  request: Prepared | Verdict,
  detail: RequestDetail,
  timeoutMs: number,
): Flight {
  if (!('wire' in request)) return { verdict: Promise.resolve(request), async abandon() {} };
  const { connection, policy } = call;
  const { runtime } = connection;
  const { signal } = call.options;
  const { requestId } = request;
  const startedAt = runtime.monotonic();
  const controller = new AbortController();
  let giveUp = () => {};
  emit(call, { ...detail, requestId });

  const arrival = new Promise<Reply | undefined>((resolve) => {
    giveUp = () => resolve(noReply('abandoned'));
    // Handshakes, and operations that share a budget, get here without the policy's check.
    if (call.budget.requestsLeft-- <= 0) resolve(noReply('max_requests'));
    else
      sendWire(connection.options, request.wire, policy.maxReplyBytes, controller.signal).then(
        resolve,
      );
  });
  const verdict = withinCall(call, timeoutMs, arrival).then((arrived) => {
    const reply = arrived ?? noReply(signal?.aborted ? 'aborted' : 'timeout');
    if (reply.failure) controller.abort();
    const verdict = classifyReply(reply, request.operation, call.id, runtime.now());
    const abandoned = reply.failure === 'abandoned';
    emit(call, {
      type: 'reply',
      reason: abandoned ? 'abandoned' : verdict.meaning,
      requestId,
      durationMs: Math.round(runtime.monotonic() - startedAt),
      layer: verdict.layer,
      status: reply.status || undefined,
      code: abandoned ? undefined : safeCode(verdict.code),
      rpcCode: reply.rpc?.code,
      retryAfterMs: verdict.retryAfterMs,
      stateBefore: call.seen.state,
      stateAfter: verdict.state,
    });
    return heed(call, request, verdict);
  });
  return {
    verdict,
    async abandon() {
      giveUp();
      await verdict;
    },
  };
}

/** Takes in what a reply tells the whole call: waits, the checkout's state, stale credentials. */
function heed(call: Call, request: Prepared, verdict: Verdict): Verdict {
  const { connection, seen } = call;
  const { runtime } = connection;
  const now = runtime.monotonic();

  // Across origins Retry-After may be invisible, so a bare 429 gets a cautious delay.
  const delay =
    verdict.meaning === 'throttled' && verdict.retryAfterMs === undefined
      ? 4 * backoff(call.policy, ++call.throttles, 0)
      : verdict.retryAfterMs;
  if (delay) {
    const until = now + delay + jitter(delay, runtime.random());
    call.holdUntil = Math.max(call.holdUntil, until);
    call.holdIsGuess = !verdict.retryAfterMs;
    // With a resource, it only says when to read that resource again.
    if (!verdict.resource) {
      connection.holdUntil = Math.max(connection.holdUntil, Math.min(until, now + MINUTE));
    }
  }

  seen.continueUrl = verdict.continueUrl ?? seen.continueUrl;
  if (verdict.state) {
    seen.id = verdict.id;
    seen.state = verdict.state;
    seen.expiresAt = verdict.expiresInMs === undefined ? undefined : now + verdict.expiresInMs;
    connection.seen = seen;
  }

  if (verdict.meaning !== 'unauthorized') return verdict;
  if (!connection.options.auth || call.refreshed) return { ...verdict, meaning: 'refused' };
  call.refreshed = true;
  call.unauthorized = { challenge: verdict.challenge, stale: request.refresh };
  return verdict;
}
