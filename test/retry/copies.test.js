// A browser resends by itself, so a denial may answer its copy while the original is charged.
import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { systemRuntime } from '../../src/runtime.ts';
import { openShop } from '../support/shop.js';

const client = { auth: () => ({ authorization: 'Bearer token' }) };
const DENIED_COPY = { when: 'during', reply: 401 };

async function inBrowser(options, ...faults) {
  const shop = await openShop({ temper: 'wait', chargeMs: 8000, ...options });
  shop.runtime.resends = () => true;
  shop.business.script(...faults);
  return { ...shop, pay: (more) => shop.ucp.completeCheckout(shop.id, testPayment(), more) };
}

test('only a browser is taken to resend', () => {
  expect(systemRuntime.resends()).toBe(typeof document === 'object');
});

describe.each(['rest', 'mcp'])('over %s', (transport) => {
  test.each([401, 403])('a %i while the original runs ends in its order', async (reply) => {
    const { pay, business, keys } = await inBrowser({ transport }, { when: 'during', reply });
    expect(await pay()).toMatchObject({ kind: 'success', source: 'read' });
    expect([keys().length, business.ledger.length]).toEqual([1, 1]);
  });

  test.each([
    [401, 1],
    [403, 2],
  ])('with no order, a %i stands after the quiet period', async (reply, keyCount) => {
    const { pay, ucp, runtime, keys } = await inBrowser({ transport }, { reply });
    expect((await pay()).kind).toBe('needs_auth');
    expect(runtime.monotonic()).toBe(15_000);
    expect(await ucp.resume()).toEqual([]);
    expect([(await pay()).kind, keys().length]).toEqual(['success', keyCount]);
  });
});

test('a call that ends before the quiet period does is in doubt, and resume() finds the order', async () => {
  const { pay, ucp } = await inBrowser({}, { when: 'during', reply: 403 });
  expect((await pay({ policy: { deadlineMs: 6000 } })).kind).toBe('unknown');
  expect(await ucp.resume()).toMatchObject([{ kind: 'success' }]);
});

test('a denial that no read can confirm is doubt', async () => {
  const failingReads = { on: 'getCheckout', reply: 502, times: Infinity };
  const { pay } = await inBrowser({}, { reply: 403 }, failingReads);
  expect((await pay()).kind).toBe('unknown');
});

test.each([
  [400, 'success'],
  [{ status: 429, headers: { 'retry-after': '600' } }, 'unknown'],
])('a 401 to the copy, and %j to the resend after a refresh, is %s', async (reply, kind) => {
  const { pay } = await inBrowser({ client }, DENIED_COPY, { reply });
  expect((await pay()).kind).toBe(kind);
});

test('a store that fails before the resend leaves the doubt', async () => {
  const { tab, store, id } = await inBrowser({ client }, DENIED_COPY);
  let writes = 0;
  async function lock(name) {
    const held = await store.lock(name);
    return {
      ...held,
      write: (...args) => (++writes === 2 ? Promise.reject() : held.write(...args)),
    };
  }
  const outcome = await tab({ store: { ...store, lock } }).completeCheckout(id, testPayment());
  expect(outcome).toMatchObject({ kind: 'unknown', cause: 'store_failed' });
  expect(await tab().resume()).toMatchObject([{ kind: 'success' }]);
});

test('the doubt stays on record while a throttled resend waits', async () => {
  const throttle = { reply: { status: 429, headers: { 'retry-after': '20' } } };
  const { pay, store, runtime } = await inBrowser({ client }, DENIED_COPY, throttle);
  const paying = pay();
  await runtime.sleep(6000);
  expect(await store.list()).toMatchObject([
    [expect.any(String), { records: [{ state: 'doubt' }] }],
  ]);
  expect((await paying).kind).toBe('success');
});

test('an expired token and a checkout that is gone are unrecoverable at once', async () => {
  const { pay, business, id, runtime } = await inBrowser({ client }, { reply: 401 });
  business.forget(id);
  expect([(await pay()).kind, runtime.monotonic()]).toEqual(['unrecoverable', 0]);
});

test('a denied MCP handshake is no copy of the operation', async () => {
  const noSession = { error: { code: -32000, message: 'Server not initialized' } };
  const replies = [Response.json(noSession, { status: 400 }), new Response(null, { status: 401 })];
  const fetch = async () => replies.shift() ?? new Response(null, { status: 503 });
  const { tab, id } = await inBrowser({ transport: 'mcp', client });
  expect((await tab({ fetch }).completeCheckout(id, testPayment())).kind).toBe('unavailable');
});

const needsScope = { 'www-authenticate': 'Bearer error="insufficient_scope", scope="pay"' };

test.each([
  ['a missing identity', { reply: { status: 401, body: { code: 'identity_required' } } }],
  ['a missing scope', { reply: { status: 403, body: { code: 'insufficient_scope' } } }],
  ['a challenge for a scope', { reply: { status: 403, headers: needsScope } }],
  ['a denial of the read too', { reply: 403 }, { on: 'getCheckout', reply: 403 }],
])('%s stands at once', async (_, ...faults) => {
  const { pay, runtime } = await inBrowser({}, ...faults);
  expect([(await pay()).kind, runtime.monotonic()]).toEqual(['needs_auth', 0]);
});

test('where fetch does not resend, any denial stands at once', async () => {
  const { pay, runtime } = await inBrowser({}, { reply: 403 });
  runtime.resends = () => false;
  expect([(await pay()).kind, runtime.monotonic()]).toEqual(['needs_auth', 0]);
});
