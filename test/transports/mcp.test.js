import { classify } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { checkout, openShop } from '../support/shop.js';

const rpcError = (status, code, message, id) => (requestId) =>
  Response.json({ jsonrpc: '2.0', id: id ?? requestId, error: { code, message } }, { status });

/** A server that gives `refuse`'s reply to every call until it has had a handshake. */
async function payAt(refuse) {
  const { tab, id, business } = await openShop({ transport: 'mcp' });
  const methods = [];
  const fetch = async (request) => {
    const message = await request.clone().json();
    methods.push(message.method);
    if (message.method !== 'tools/call') return Response.json({ id: message.id, result: {} });
    return methods.includes('initialize') ? business.fetch(request) : refuse(message.id);
  };
  const { kind } = await tab({ fetch }).completeCheckout(id, testPayment());
  return [kind, methods.includes('initialize'), business.ledger.length];
}

// biome-ignore format: a table reads best with one row a line
test.each([
  ['Python', rpcError(400, -32600, 'Bad Request: Missing session ID', 'server-error')],
  ['PHP',    rpcError(400, -32600, 'A valid session id is REQUIRED for non-initialize requests.', '')],
  ['Go',     rpcError(200, 0, 'method "tools/call" is invalid during session initialization')],
  ['Rust',   () => new Response('Unexpected message, expect initialize request', { status: 422 })],
])('the %s SDK’s demand for a session leads to a handshake', async (_, refuse) => {
  expect(await payAt(refuse)).toEqual(['success', true, 1]);
});

test.each([
  rpcError(200, 0, 'could not initialize the payment session'),
  rpcError(200, -32000, 'Order export failed: invalid session id'),
  rpcError(200, -32000, 'Payment server not initialized'),
  rpcError(200, -32603, 'Server not initialized'),
  rpcError(500, -32000, 'Server not initialized'),
])('a handler’s error is doubt, and no demand for a session (%#)', async (refuse) => {
  expect(await payAt(refuse)).toEqual(['unknown', false, 0]);
});

test('a result in text counts when structuredContent only wraps it', () => {
  const text = JSON.stringify(checkout('completed'));
  const result = { content: [{ type: 'text', text }], structuredContent: { result: text } };
  expect(
    classify(
      { status: 200, body: { jsonrpc: '2.0', id: 1, result } },
      { operation: 'completeCheckout', id: 'chk_1', transport: mcp() },
    ),
  ).toMatchObject({ kind: 'success', resource: checkout('completed') });
});
