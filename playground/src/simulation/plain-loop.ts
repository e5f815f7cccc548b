import ky from 'ky';
import type { Checkout, UcpEvent } from 'ucp-retry';
import type { Settings } from '../scenario/settings.ts';
import type { HostLink } from './host-link.ts';
import { endpointFor, ORIGIN, PROFILE } from './messages.ts';

type Detail<Event = UcpEvent> = Event extends unknown
  ? Omit<Event, 'callId' | 'operation' | 'at'>
  : never;

interface Attempt {
  status?: number;
  failure?: string;
  retryAfterMs?: number;
  checkout?: Partial<Checkout>;
}

// ky's own defaults. Its built-in retry waits in real time, so the loop is written out here.
const RETRIED_STATUSES = [408, 429, 500, 502, 503, 504];
const backoffMs = (attempt: number) => 300 * 2 ** (attempt - 1);

export const describePlainLoop = ({ maxAttempts, timeoutMs }: Settings): string =>
  `A loop around ky.post with one idempotency key and one body for each press of Pay. It makes up to ${maxAttempts} attempts of ${timeoutMs / 1000} s, and resends after a network error, a timeout, an unreadable body, a first 401, or ${RETRIED_STATUSES.join(', ')}. It honours Retry-After, and otherwise waits 0.3 s, doubling, as ky does. It never reads the checkout and stores nothing.`;

/** The retry loop that a careful integrator would write by hand. */
export function plainLoop(link: HostLink, settings: Settings) {
  const { clock, signal } = link;
  const overMcp = settings.transport === 'mcp';
  const http = ky.create({
    fetch: (request) => link.fetch('plain', request as Request),
    headers: { 'ucp-agent': `profile="${PROFILE}"` },
    retry: 0,
    timeout: false,
    throwHttpErrors: false,
  });

  function completion(id: string, checkout: object, key: string): [url: string, json: object] {
    const endpoint = endpointFor(settings);
    if (!overMcp) return [`${endpoint}/checkout-sessions/${id}/complete`, checkout];
    const meta = { 'ucp-agent': { profile: PROFILE }, 'idempotency-key': key };
    const params = { name: 'complete_checkout', arguments: { meta, id, checkout } };
    return [endpoint, { jsonrpc: '2.0', id: key, method: 'tools/call', params }];
  }

  async function post(url: string, json: object, headers: Record<string, string>) {
    const timeout = new AbortController();
    const cancelTimeout = clock.timer(() => timeout.abort(), settings.timeoutMs);
    const result: Attempt = {};
    try {
      const response = await http.post(url, { json, headers, signal: timeout.signal });
      result.status = response.status;
      result.retryAfterMs = Number(response.headers.get('retry-after')) * 1000 || undefined;
      if (response.ok) {
        const body = await response.json<Checkout & { result?: { structuredContent: Checkout } }>();
        result.checkout = overMcp ? body.result?.structuredContent : body;
      }
    } catch {
      const broken = result.status ? 'unreadable_reply' : 'network_error';
      result.failure = timeout.signal.aborted ? 'timeout' : broken;
    }
    cancelTimeout();
    return result;
  }

  async function pay(id: string, body: object): Promise<void> {
    const callId = clock.uuid();
    const emit = (detail: Detail) => {
      const event = { ...detail, callId, operation: 'ky.post', at: clock.now() };
      link.send({ type: 'event', side: 'plain', event });
    };
    const key = clock.uuid();
    const [url, json] = completion(id, body, key);
    let refreshed = false;
    emit({ type: 'start' });

    for (let attempt = 1; !signal.aborted; attempt++) {
      const requestId = clock.uuid();
      const sentAt = clock.now();
      emit({ type: 'send', reason: attempt > 1 ? 'resend' : 'first', requestId, attempt });
      const headers = { 'idempotency-key': key, 'request-id': requestId };
      const { status = 0, failure, retryAfterMs, checkout } = await post(url, json, headers);

      const error = checkout?.messages?.find((message) => message.type === 'error');
      const code = failure ?? (checkout ? error?.code : `http_${status}`);
      const layer = checkout ? 'business' : 'transport';
      const refreshes = status === 401 && !refreshed;
      const retries = !!failure || refreshes || RETRIED_STATUSES.includes(status);
      emit({
        type: 'reply',
        reason: failure ? 'lost' : checkout ? 'answered' : retries ? 'failed' : 'refused',
        durationMs: clock.now() - sentAt,
        status: status || undefined,
        stateAfter: checkout?.status,
        ...{ requestId, layer, code, retryAfterMs },
      });

      if (!retries || attempt >= settings.maxAttempts) {
        const kind = kindOf(checkout);
        const decision = kind === 'success' ? kind : checkout ? 'handoff' : 'abandonment';
        const reason = retries ? 'max_attempts' : 'answered';
        return emit({ type: 'decision', reason, kind, decision, layer, code });
      }
      if (refreshes) {
        refreshed = true;
        emit({ type: 'refresh' });
      } else {
        const delayMs = retryAfterMs ?? backoffMs(attempt);
        emit({ type: 'wait', reason: retryAfterMs ? 'retry_after' : 'backoff', delayMs });
        await clock.sleep(delayMs);
      }
    }
  }

  const createCheckout = (json: object) =>
    http
      .post(`${ORIGIN}/ucp/v1/checkout-sessions`, {
        json,
        headers: { 'idempotency-key': clock.uuid() },
      })
      .json<Checkout>();

  return { createCheckout, pay };
}

/** What an app would make of the loop's result: the checkout's status, or else an error. */
function kindOf(checkout?: Partial<Checkout>) {
  if (checkout?.status === 'completed') return 'success';
  if (checkout?.status === 'complete_in_progress') return 'pending';
  if (checkout?.status === 'requires_escalation') return 'needs_buyer';
  return checkout?.status ? 'needs_correction' : 'unavailable';
}
