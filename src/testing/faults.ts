import * as v from 'valibot';
import { utf8 } from '../journal/hash.ts';
import { rule } from '../options.ts';
import { isObject } from '../protocol/json.ts';
import { type OperationName, operations } from '../protocol/operations.ts';
import type { Decoded } from './bindings.ts';

/**
 * What the client gets in place of the true reply: a dropped connection (`reset`), silence (`hang`),
 * half a body and then silence (`stall`) or a drop (`cut`), a web page in a 200 (`html`), or a
 * status. An object as `body` is sent as the business would send it, over REST or MCP.
 */
export type FaultReply =
  | 'reset'
  | 'hang'
  | 'stall'
  | 'cut'
  | 'html'
  | number
  | { status: number; headers?: Record<string, string>; body?: object | string };

/** One scripted fault. Each request takes the first fault in the script that is for its operation. */
export interface Fault {
  reply: FaultReply;
  /**
   * `before` (default): the business never sees the request. `during`: halfway through the charge,
   * which carries on. `after`: once the business has finished.
   */
  when?: 'before' | 'during' | 'after';
  /** Default `completeCheckout`. `discover` is the profile. */
  on?: OperationName | 'discover';
  /** Default 1. May be `Infinity`. */
  times?: number;
}

export const FaultSchema = v.strictObject({
  reply: rule('reset, hang, stall, cut, html, or a number from 200 to 599', (reply) =>
    typeof reply === 'string'
      ? /^(reset|hang|stall|cut|html)$/.test(reply)
      : /^[2-5]\d\d$/.test(JSON.stringify(isObject(reply) ? reply.status : reply)),
  ),
  when: v.optional(v.picklist(['before', 'during', 'after'])),
  on: v.optional(
    rule(
      'an operation’s name, or discover',
      (name) => name === 'discover' || `${name}` in operations,
    ),
  ),
  times: v.optional(v.number()),
});

const dropped = () => new TypeError('fetch failed');

/** Rejects when the client gives up, as a real fetch would. */
export const untilAborted = (signal: AbortSignal): Promise<never> =>
  new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener('abort', () => reject(signal.reason));
  });

export async function faultyResponse(
  reply: FaultReply,
  respond: Decoded['respond'],
  aborted: Promise<never>,
): Promise<Response> {
  if (reply === 'reset') throw dropped();
  if (reply === 'hang') return aborted;
  if (reply === 'html') {
    return new Response('<html><h1>Sign in to the Wi-Fi</h1></html>', {
      headers: { 'content-type': 'text/html' },
    });
  }
  if (reply === 'stall' || reply === 'cut') {
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(utf8('{"ucp":{"version":')),
      pull: () => (reply === 'cut' ? Promise.reject(dropped()) : aborted),
    });
    return new Response(body, { headers: { 'content-type': 'application/json' } });
  }
  const { status, headers, body } = typeof reply === 'number' ? { status: reply } : reply;
  return typeof body === 'object'
    ? respond({ status, body }, headers)
    : new Response(body || null, { status, headers });
}
