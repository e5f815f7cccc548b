// A browser resends by itself, so a denial may answer its copy while the original is charged.
import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { systemRuntime } from '../../src/runtime.ts';
import { openShop } from '../support/shop.js';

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
  const client = { auth: () => ({ authorization: 'Bearer token' }) };
  const { pay } = await inBrowser({ client }, { when: 'during', reply: 401 }, { reply });
  expect((await pay()).kind).toBe(kind);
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
