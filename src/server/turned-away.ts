import { parseJson } from '../protocol/json.ts';
import { demandIn } from '../transports/mcp-demand.ts';
import { unwrapRpc } from '../transports/mcp-reply.ts';

/** Whether the handler refused a request without processing it, so that its key is still free. */
export function isTurnedAway(
  request: Request,
  { status, headers }: Response,
  bytes: Uint8Array,
): boolean {
  if (status === 401 || status === 429) return true;
  // Every MCP client must accept an event stream. Its server has more ways to refuse.
  if (!/event-stream/i.test(request.headers.get('accept') ?? '')) return false;
  const reply = unwrapRpc({ status, headers, body: parseJson(new TextDecoder().decode(bytes)) });
  const isThrottled = status < 300 && reply.rpc?.status === 429;
  return isThrottled || !!demandIn(reply, request.headers.has('mcp-session-id'));
}
