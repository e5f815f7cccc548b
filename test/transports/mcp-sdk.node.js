import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { createMcpHandler, McpServer as StatelessMcpServer } from '@modelcontextprotocol/server';
import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { idempotent } from 'ucp-retry/server';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { operations } from '../../src/protocol/operations.ts';
import { serve } from '../support/serve.js';
import { BASKET, PROFILE } from '../support/shop.js';

/** A real SDK server whose tools pass on to the simulated business's ledger. */
function withTools(server, business) {
  const inputSchema = z.object({
    meta: z.looseObject({}),
    id: z.string().optional(),
    checkout: z.looseObject({}).optional(),
  });
  for (const { tool, method, path } of Object.values(operations)) {
    server.registerTool(tool, { inputSchema }, async ({ meta, id, checkout }) => {
      const headers = { 'idempotency-key': meta['idempotency-key'] ?? '' };
      const response = await business.fetch(business.endpoint + path.replace('{id}', id), {
        method,
        headers,
        body: JSON.stringify(checkout),
      });
      return { content: [], structuredContent: await response.json() };
    });
  }
  return server;
}

async function start({ stateful, json, handshakeless, guarded }) {
  const business = simulatedBusiness({ temper: 'rerun', chargeMs: 50 });
  const info = { name: 'shop', version: '1' };
  const sessions = new Map();
  const arrived = [];
  const lose = { requests: 0, replies: 0 };

  async function handle(request) {
    if (handshakeless)
      return createMcpHandler(() => withTools(new StatelessMcpServer(info), business), {
        legacy: 'reject',
      }).fetch(request);
    const id = request.headers.get('mcp-session-id');
    if (id)
      return (
        sessions.get(id)?.handleRequest(request) ??
        new Response('Session not found', { status: 404 })
      );
    const transport = new WebStandardStreamableHTTPServerTransport({
      enableJsonResponse: json,
      sessionIdGenerator: stateful ? () => crypto.randomUUID() : undefined,
      onsessioninitialized: (created) => sessions.set(created, transport),
    });
    await withTools(new McpServer(info), business).connect(transport);
    return transport.handleRequest(request);
  }

  const store = memoryStore();
  const isRead = ({ headers }) => !headers.has('idempotency-key');
  const front = guarded ? idempotent(handle, { store: () => store, isRead }) : handle;

  const server = await serve(async (request) => {
    const body = await request.clone().text();
    const { method, params } = JSON.parse(body);
    arrived.push({ name: params?.name ?? method, body });
    const completes = params?.name === 'complete_checkout';
    if (completes && lose.requests-- > 0) throw new Error('lost');
    const response = await front(request);
    if (!completes || lose.replies-- <= 0) return response;
    await response.text();
    throw new Error('lost');
  });
  onTestFinished(server.close);
  const ucp = createClient({
    endpoint: `${server.origin}/mcp`,
    profile: PROFILE,
    store: memoryStore(),
    transport: mcp(),
    policy: { quietMs: 300 },
  });
  return { ucp, business, sessions, arrived, lose };
}

describe.each([
  [{ stateful: false, json: true }, ['create_checkout']],
  [{ stateful: false, json: false }, ['create_checkout']],
  [
    { stateful: true, json: true },
    ['create_checkout', 'initialize', 'notifications/initialized', 'create_checkout'],
  ],
  [
    { stateful: true, json: false },
    ['create_checkout', 'initialize', 'notifications/initialized', 'create_checkout'],
  ],
  [{ handshakeless: true }, ['create_checkout', 'create_checkout']],
  [
    { stateful: true, guarded: true },
    ['create_checkout', 'initialize', 'notifications/initialized', 'create_checkout'],
  ],
  [{ handshakeless: true, guarded: true }, ['create_checkout', 'create_checkout']],
])('an SDK server that is %j', (mode, opening) => {
  test('takes a checkout with a lost reply, and a handshake only on demand', async () => {
    const { ucp, business, arrived, lose } = await start(mode);
    const { id } = await ucp.createCheckout(BASKET, { policy: { maxAttempts: 1 } });
    expect(arrived.map(({ name }) => name)).toEqual(opening);
    expect((await ucp.updateCheckout(id, { ...BASKET, id })).kind).toBe('success');
    expect(JSON.parse(arrived.at(-1).body).params.arguments.checkout).toEqual(BASKET);
    lose.replies = 1;
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      source: 'read',
    });
    expect(business.ledger).toHaveLength(1);
  });

  test('gets identical bytes after a lost request and an expired session', async () => {
    const { ucp, business, arrived, lose, sessions } = await start(mode);
    const { id } = await ucp.createCheckout(BASKET);
    lose.requests = 1;
    const completion = ucp.completeCheckout(id, testPayment());
    sessions.clear();
    expect((await completion).kind).toBe('success');
    const bodies = arrived
      .filter(({ name }) => name === 'complete_checkout')
      .map(({ body }) => body);
    expect([bodies.length, new Set(bodies).size, business.ledger.length]).toEqual([2, 1, 1]);
  });
});

test('a handshake that fails is no doubt, since the operation never left', async () => {
  const fetch = async (request) =>
    (await request.json()).method === 'initialize'
      ? new Response('', { status: 502 })
      : Response.json(
          {
            jsonrpc: '2.0',
            id: null,
            error: { code: -32000, message: 'Bad Request: Server not initialized' },
          },
          { status: 400 },
        );
  const ucp = createClient({
    endpoint: 'https://shop.example',
    profile: PROFILE,
    store: memoryStore(),
    transport: mcp(),
    fetch,
    policy: { backoffMs: 1 },
  });
  expect(await ucp.completeCheckout('chk_1', testPayment())).toMatchObject({
    kind: 'unavailable',
    code: 'http_502',
  });
  expect(await ucp.resume()).toEqual([]);
});

test('a server that refuses the handshake goes on getting bare calls', async () => {
  const fetch = async (request) => {
    const { id, method, params } = await request.json();
    if (params.arguments?.id === 'good')
      return Response.json({ id, result: { structuredContent: { id: 'good' } } });
    const error =
      method === 'initialize'
        ? { code: -32601, message: 'Method not found' }
        : { code: -32000, message: 'Invalid session ID' };
    return Response.json({ id, error }, { status: 400 });
  };
  const ucp = createClient({
    endpoint: 'https://shop.example',
    profile: PROFILE,
    store: memoryStore(),
    transport: mcp(),
    fetch,
  });
  expect([(await ucp.getCart('stale')).kind, (await ucp.getCart('good')).kind]).toEqual([
    'rejected',
    'success',
  ]);
});
