import { classifyReply } from '../protocol/classify.ts';
import { IDENTITY } from '../protocol/codes.ts';
import { parseJson } from '../protocol/json.ts';
import { operations } from '../protocol/operations.ts';
import { errorsIn } from '../protocol/resource-rules.ts';
import type { Reply } from '../protocol/verdict.ts';
import { demandIn } from '../transports/mcp-demand.ts';
import { unwrapRpc } from '../transports/mcp-reply.ts';

/** A denial that names anything else, or nothing, may be a decline, which must be replayed. */
function lacksIdentity(reply: Reply): boolean {
  const { challenge, messages } = classifyReply(reply, operations.completeCheckout, undefined, 0);
  const codes = errorsIn(messages).flatMap(({ code }) => code ?? []);
  const namesLack = challenge && (codes.length > 0 || challenge.scopes.length > 0);
  return !!namesLack && codes.every((code) => IDENTITY.test(code));
}

/** Whether the handler refused a request without processing it, so that its key is still free. */
export function isTurnedAway(
  request: Request,
  { status, headers }: Response,
  bytes: Uint8Array,
): boolean {
  if (status === 401 || status === 429) return true;
  const read = () => ({ status, headers, body: parseJson(new TextDecoder().decode(bytes)) });
  // Every MCP client must accept an event stream. Its server has more ways to refuse.
  if (!/event-stream/i.test(request.headers.get('accept') ?? ''))
    return status === 403 && lacksIdentity(read());
  const reply = unwrapRpc(read());
  if (!reply.rpc) return false;
  const isThrottled = status < 300 && reply.rpc.status === 429;
  return (
    isThrottled || lacksIdentity(reply) || !!demandIn(reply, request.headers.has('mcp-session-id'))
  );
}
