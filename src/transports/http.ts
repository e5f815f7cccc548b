import defaultKy, { type KyInstance, type Options } from 'ky';
import { parseJson } from '../protocol/json.ts';
import type { Reply } from '../protocol/verdict.ts';
import { readCapped } from './read-capped.ts';
import type { Wire } from './transport.ts';

/** How requests leave the process. */
export interface HttpOptions {
  /** Replaces the global `fetch`, for example with a service binding's or a simulated business's. */
  fetch?: ((request: Request, init?: RequestInit) => Promise<Response>) | undefined;
  /** The app's own ky instance. Its hooks and headers apply; its retries and timeouts do not. */
  ky?: KyInstance | undefined;
}

export const noReply = (failure: string): Reply => ({ status: 0, headers: new Headers(), failure });

/** What an app's own ky instance may not change. Its hooks run first. */
const overriding = ({ headers: { 'idempotency-key': key } }: Wire): Options => ({
  prefix: '',
  totalTimeout: false,
  hooks: {
    beforeRequest: key ? [({ request }) => request.headers.set('idempotency-key', key)] : [],
  },
});

/** Sends one request and reads its whole reply. Never rejects, never retries, has no timeout. */
export async function sendWire(
  { ky = defaultKy, fetch }: HttpOptions,
  wire: Wire,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Reply> {
  let reply: Reply | undefined;
  try {
    const response = await ky(wire.url, {
      method: wire.method,
      headers: wire.headers,
      body: wire.body,
      signal,
      redirect: 'manual',
      // A cached checkout would hide the order.
      cache: 'no-store',
      retry: 0,
      timeout: false,
      throwHttpErrors: false,
      ...(fetch && { fetch }),
      ...(ky !== defaultKy && overriding(wire)),
    });
    const { status, headers } = response;
    reply = { status, headers };

    const scan = wire.scan?.(headers);
    const decoder = new TextDecoder();
    let text = '';
    let found: unknown;
    const take = (chunk: Uint8Array) => {
      const part = decoder.decode(chunk, { stream: true });
      text += part;
      found = scan?.(part);
      return found;
    };
    if (!(await readCapped(response, maxBytes, take, signal)))
      return { ...reply, failure: 'reply_too_large' };
    reply.body = found ?? parseJson(text);
    return wire.unwrap?.(reply) ?? reply;
  } catch {
    // Every runtime has its own error for a dropped connection, so all errors count as one.
    return reply ? { ...reply, failure: 'body_cut' } : noReply('network_error');
  }
}
