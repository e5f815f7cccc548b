import { isObject } from '../protocol/json.ts';
import { payloadText } from '../protocol/payload.ts';
import type { Reply, Verdict } from '../protocol/verdict.ts';
import { demandIn, STATELESS_REVISION } from './mcp-demand.ts';
import { scanEvents, unwrapRpc } from './mcp-reply.ts';
import type { Channel, Transport, Wire } from './transport.ts';

/** The last revision with a handshake. */
const HANDSHAKE_REVISION = '2025-11-25';

const CLIENT_INFO = { name: 'ucp-retry', version: '1' };
const STATELESS_META = JSON.stringify({
  'io.modelcontextprotocol/protocolVersion': STATELESS_REVISION,
  'io.modelcontextprotocol/clientCapabilities': {},
});

const headerSafe = (value: unknown): value is string =>
  typeof value === 'string' && /^[!-~]+$/.test(value);

/** What the server has demanded so far. Most take a bare call, and some refuse a handshake. */
interface Session {
  needsHandshake?: boolean;
  stateless?: boolean;
  headers: Record<string, string>;
}

/**
 * MCP over Streamable HTTP, a value for the client's `transport`. It calls first, and shakes hands
 * only when the server demands it. Each client has its own session.
 */
export function mcp(): Transport {
  return { name: 'mcp', connect, unwrap: unwrapRpc };
}

function connect(endpoint: URL, profile: string): Channel {
  let session: Session = { headers: {} };

  const post = (
    id: string,
    body: string,
    headers: Session['headers'],
    unwrap: (reply: Reply) => Reply,
  ): Wire => ({
    method: 'POST',
    url: endpoint.href,
    headers: { accept: 'application/json, text/event-stream', ...headers },
    body,
    scan: (replyHeaders) =>
      /event-stream/i.test(replyHeaders.get('content-type') ?? '') ? scanEvents(id) : undefined,
    unwrap,
  });

  return {
    encode({ operation, id, payload, key, requestId }) {
      const used = session;
      // A business may hash the whole body, so a resend must have the same JSON-RPC id.
      const rpcId = key ?? requestId;
      const head = JSON.stringify({
        meta: { 'ucp-agent': { profile }, 'idempotency-key': key },
        id,
      });
      // The bindings forbid an id inside a checkout or a cart.
      const keepsId = operation.body !== 'checkout' && operation.body !== 'cart';
      const fields = payload?.filter(([name]) => keepsId || name !== 'id');
      const args = fields
        ? `${head.slice(0, -1)},${JSON.stringify(operation.body)}:${payloadText(fields)}}`
        : head;
      const meta = used.stateless ? `,"_meta":${STATELESS_META}` : '';
      const params = `{"name":${JSON.stringify(operation.tool)},"arguments":${args}${meta}}`;
      const body = `{"jsonrpc":"2.0","id":"${rpcId}","method":"tools/call","params":${params}}`;
      const routing = used.stateless && { 'mcp-method': 'tools/call', 'mcp-name': operation.tool };

      return post(rpcId, body, { ...used.headers, ...routing }, (whole) => {
        const reply = unwrapRpc(whole, rpcId);
        const demand = demandIn(reply, 'mcp-session-id' in used.headers);
        if (!demand || (demand === 'stateless' && used.stateless)) return reply;
        // A late refusal of an old session must not discard a newer one.
        if (session === used) {
          session =
            demand === 'stateless'
              ? { stateless: true, headers: { 'mcp-protocol-version': STATELESS_REVISION } }
              : { needsHandshake: true, headers: {} };
        }
        return { ...reply, rpc: { ...reply.rpc, needsHandshake: true } };
      });
    },

    // Concurrent calls each shake hands: a promise shared between Worker requests could hang.
    async ready(exchange) {
      if (!session.needsHandshake) return;
      const headers: Session['headers'] = {};
      const step = (message: object, read: (reply: Reply) => unknown) =>
        exchange(
          post('initialize', JSON.stringify({ jsonrpc: '2.0', ...message }), headers, (reply) =>
            reply.status < 300 && read(reply) ? { ...reply, body: { ucp: {} } } : unwrapRpc(reply),
          ),
        );

      const params = {
        protocolVersion: HANDSHAKE_REVISION,
        capabilities: {},
        clientInfo: CLIENT_INFO,
      };
      let verdict = await step(
        { id: 'initialize', method: 'initialize', params },
        ({ body, headers: replied }) => {
          const result = isObject(body) && body.result;
          if (!isObject(result)) return false;
          const sessionId = replied.get('mcp-session-id');
          if (sessionId) headers['mcp-session-id'] = sessionId;
          if (headerSafe(result.protocolVersion))
            headers['mcp-protocol-version'] = result.protocolVersion;
          return true;
        },
      );
      if (verdict.kind === 'success')
        verdict = await step({ method: 'notifications/initialized' }, () => true);
      // A server that refuses the handshake goes back to getting bare calls.
      if (verdict.kind === 'rejected') session = { headers: {} };
      if (verdict.kind !== 'success') return asUnsent(verdict);
      session = { headers };
    },
  };
}

/** Whatever became of the handshake, the operation itself did not leave. */
const asUnsent = (verdict: Verdict): Verdict => ({
  ...verdict,
  unprocessed: true,
  meaning:
    verdict.meaning === 'unauthorized'
      ? verdict.meaning
      : verdict.kind === 'unavailable'
        ? 'throttled'
        : 'refused',
});
