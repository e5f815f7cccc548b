import { isObject } from '../protocol/json.ts';
import type { Reply } from '../protocol/verdict.ts';

/** The first revision of MCP without a handshake. */
export const STATELESS_REVISION = '2026-07-28';
const UNSUPPORTED_REVISION = -32022;

// MCP has no code for it, so each SDK has words of its own.
const NO_SESSION =
  /server not initiali[sz]ed|(before|during session) initiali[sz]ation|(expect |non-)initialize request|mcp-session-id|(missing|no valid|invalid) session id/i;

// Under a 2xx the tool may have run, so no words count that its own error might hold.
const NO_SESSION_IN_2XX =
  /^(bad request: )?(server not initiali|received request before initiali|method \S+ is invalid during session|(missing|no valid) session id)|mcp-session-id/i;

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
  const words = `${details.message ?? details.error}`;
  const missing =
    status < 300
      ? rpc.code !== undefined && rpc.code !== -32603 && NO_SESSION_IN_2XX.test(words)
      : [400, 404, 422].includes(status) && NO_SESSION.test(words);
  return expired || missing ? 'handshake' : undefined;
}
