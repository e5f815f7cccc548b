import { isObject } from '../protocol/json.ts';
import type { Reply } from '../protocol/verdict.ts';

/** The first revision of MCP without a handshake. */
export const STATELESS_REVISION = '2026-07-28';
const UNSUPPORTED_REVISION = -32022;

// MCP has no code for it, so each SDK has words of its own. A handler's error must not match.
const NO_SESSION =
  /server not initiali[sz]ed|(before|during session) initiali[sz]ation|(expect |non-)initialize request|mcp-session-id|(missing|no valid|invalid) session id/i;

/** What an MCP server wants before it will run the tool, if that is why it refused. */
export function demandIn(
  { status, body, rpc }: Reply,
  sentSessionId: boolean,
): 'handshake' | 'stateless' | undefined {
  const details = isObject(body) ? body : { message: body };
  if (rpc?.code === UNSUPPORTED_REVISION) {
    return [details.supported].flat().includes(STATELESS_REVISION) ? 'stateless' : undefined;
  }
  // A UCP code or messages mean that the business itself answered.
  if (!rpc || details.messages || typeof details.code === 'string') return;
  const expired = status === 404 && sentSessionId;
  const wasRefused =
    status < 300 ? rpc.code !== undefined && rpc.code !== -32603 : [400, 404, 422].includes(status);
  const missing = wasRefused && NO_SESSION.test(`${details.message ?? details.error}`);
  return expired || missing ? 'handshake' : undefined;
}
