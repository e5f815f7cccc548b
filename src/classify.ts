import { optionError } from './options.ts';
import { classifyReply } from './protocol/classify.ts';
import { compact, parseJson } from './protocol/json.ts';
import { type Operation, type OperationName, operations } from './protocol/operations.ts';
import type { Verdict } from './protocol/verdict.ts';
import type { Transport } from './transports/transport.ts';

/** What a reply answers. */
export interface ClassifyOptions {
  /** A method's name or a vendor's row. Default `completeCheckout`. */
  operation?: OperationName | Operation;
  /** The resource that the request named. A reply about another is in doubt. */
  id?: string;
  /** `mcp()` for a JSON-RPC reply. */
  transport?: Transport;
  /** Epoch milliseconds, used for dates when the reply has no `Date` header. Default now. */
  now?: number;
}

/** Says what one reply proves, by the same rules that the client uses. `body` is text or parsed JSON. */
export function classify(
  { status, headers, body }: { status: number; headers?: HeadersInit; body?: unknown },
  { operation = 'completeCheckout', id, transport, now = Date.now() }: ClassifyOptions = {},
): Verdict {
  const row = typeof operation === 'string' ? operations[operation] : operation;
  if (!row?.effect) throw optionError('operation', `one of ${Object.keys(operations).join(', ')}`);
  const reply = {
    status,
    headers: new Headers(headers),
    body: typeof body === 'string' ? parseJson(body) : body,
  };
  return compact(classifyReply(transport?.unwrap?.(reply) ?? reply, row, id, now));
}
