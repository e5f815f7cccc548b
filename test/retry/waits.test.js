import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { BASKET, checkout, openShop } from '../support/shop.js';

const wait = (status, seconds, more) => ({
  reply: { status, headers: { 'retry-after': `${seconds}` } },
  ...more,
});

test('a wait past the deadline returns at once, and the operation keeps it across a reload', async () => {
  const { tab, id, business, runtime, sent, keys } = await openShop();
  business.script(wait(429, 3600));
  const { kind, retryAt } = await tab().completeCheckout(id, testPayment());
  expect([kind, runtime.monotonic(), retryAt - runtime.now()]).toEqual([
    'unavailable',
    0,
    3_600_500,
  ]);
  await runtime.sleep(1_800_000);
  expect(await tab().completeCheckout(id, testPayment())).toMatchObject({
    kind: 'unavailable',
    retryAt,
  });
  expect(sent()).toHaveLength(1);
  await runtime.sleep(1_790_000);
  expect((await tab().completeCheckout(id, testPayment())).kind).toBe('success');
  expect([sent()[1].at, keys().length]).toEqual([retryAt, 1]);
});

test('a write in doubt gets one read before a long wait, even if that read is refused', async () => {
  const found = await openShop();
  found.business.script(wait(503, 3600, { when: 'after' }));
  expect((await found.ucp.completeCheckout(found.id, testPayment())).kind).toBe('success');

  const { ucp, id, business, sent } = await openShop({ client: { auth: () => ({}) } });
  business.script(wait(503, 3600), { on: 'getCheckout', reply: 401 });
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('unknown');
  expect(sent('getCheckout')).toHaveLength(1);
});

test('an accepted completion is not read before its Retry-After', async () => {
  const { ucp, id, business } = await openShop();
  business.script({
    reply: {
      status: 202,
      headers: { 'retry-after': '60' },
      body: checkout('complete_in_progress'),
    },
  });
  expect([(await ucp.completeCheckout(id, testPayment())).kind, business.requests.length]).toEqual([
    'pending',
    1,
  ]);
});

test('that one read is not made while a read has itself been asked to wait', async () => {
  const { ucp, id, business, sent } = await openShop({ chargeMs: 4000 });
  business.script(wait(503, 3600, { when: 'during' }), wait(429, 5, { on: 'getCheckout' }));
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('unknown');
  expect(sent('getCheckout')).toHaveLength(1);
});

test('the client’s other calls hold back, for a minute at most', async () => {
  const { ucp, id, business, runtime, sent } = await openShop();
  business.script(wait(429, 260_000));
  await ucp.completeCheckout(id, testPayment());
  expect(await ucp.getCheckout(id)).toMatchObject({
    kind: 'unavailable',
    code: 'retry_after',
    retryAt: runtime.now() + 60_000,
  });
  await runtime.sleep(30_000);
  expect((await ucp.getCheckout(id)).kind).toBe('success');
  expect(sent('getCheckout').map(({ at }) => at - sent()[0].at)).toEqual([60_000]);
});

test('another payload does not shorten a recorded wait', async () => {
  const { tab, id, business, runtime, sent } = await openShop();
  business.script(wait(503, 600));
  await tab().completeCheckout(id, testPayment());
  await tab().completeCheckout(id, testPayment('other'));
  await runtime.sleep(100_000);
  expect((await tab().completeCheckout(id, testPayment())).kind).toBe('unknown');
  expect(sent()).toHaveLength(1);
});

test('a wait outlasts another payload that was answered in between', async () => {
  const { tab, id, business, runtime, sent } = await openShop();
  business.script(wait(429, 600));
  await tab().completeCheckout(id, testPayment());
  await runtime.sleep(60_000);
  expect((await tab().completeCheckout(id, testPayment('decline'))).code).toBe('payment_failed');
  expect([(await tab().completeCheckout(id, testPayment())).kind, sent().length]).toEqual([
    'unavailable',
    2,
  ]);
});

test('a recorded wait ends on time when the clock has been set back', async () => {
  const { tab, id, business, runtime } = await openShop();
  business.script(wait(429, 120));
  await tab().completeCheckout(id, testPayment());
  runtime.jump(-7_200_000);
  const { retryAt } = await tab().completeCheckout(id, testPayment());
  await runtime.sleep(retryAt - runtime.now());
  expect((await tab().completeCheckout(id, testPayment())).kind).toBe('success');
});

test('a clock that jumps ahead does not shorten a call’s quiet period', async () => {
  const { ucp, id, business, runtime } = await openShop({ chargeMs: 12_000 });
  business.script({ when: 'during', reply: 'reset' });
  runtime.timer(() => runtime.jump(60_000), 7000);
  await ucp.completeCheckout(id, testPayment());
  await runtime.sleep(30_000);
  expect(business.ledger).toHaveLength(1);
});

test('a 429 with no visible delay backs off cautiously, and Retry-After: 0 still backs off', async () => {
  const { ucp, id, business, sent } = await openShop();
  business.script({ reply: 429, times: 2 }, wait(429, 0));
  const { trace } = await ucp.completeCheckout(id, testPayment());
  expect(sent().map(({ at }) => at - sent()[0].at)).toEqual([0, 2100, 6300, 8800]);
  expect(trace.filter(({ type }) => type === 'wait')).toMatchObject(
    Array(3).fill({ reason: 'backoff' }),
  );
});

test('reads retry with backoff up to the bound, and give the last link seen', async () => {
  const { ucp, id, business, sent } = await openShop();
  business.script({ on: 'getCheckout', reply: 502, times: Infinity });
  expect(await ucp.getCheckout(id)).toMatchObject({
    kind: 'unavailable',
    code: 'http_502',
    decision: 'handoff',
    continueUrl: 'https://shop.example/checkout/chk_1',
  });
  expect(sent('getCheckout').map(({ at }) => at - sent('getCheckout')[0].at)).toEqual([
    0, 625, 1875, 4375, 9375,
  ]);
});

test('a resend that the deadline would cut off is not made', async () => {
  const { ucp, id, business } = await openShop();
  business.script(wait(429, 44));
  expect([(await ucp.completeCheckout(id, testPayment())).kind, business.requests.length]).toEqual([
    'unavailable',
    1,
  ]);
});

test('no call makes more than 40 requests', async () => {
  const { ucp, id, business } = await openShop();
  business.script({ reply: 'reset', times: Infinity });
  expect(
    (
      await ucp.completeCheckout(id, testPayment(), {
        policy: { deadlineMs: 600_000, maxAttempts: 50 },
      })
    ).kind,
  ).toBe('unknown');
  expect(business.requests).toHaveLength(40);
});

test('offline, it waits and spends no attempts', async () => {
  const { ucp, id, runtime } = await openShop();
  runtime.offline = true;
  runtime.timer(() => {
    runtime.offline = false;
  }, 20_000);
  const { kind, trace } = await ucp.completeCheckout(id, testPayment(), {
    policy: { maxAttempts: 1 },
  });
  expect(kind).toBe('success');
  expect(trace.filter(({ type }) => type === 'wait')).toMatchObject([{ reason: 'offline' }]);
});

describe('auth', () => {
  async function guarded(refresh) {
    const shop = await openShop();
    const challenges = [];
    let token = 'old';
    const ucp = shop.tab({
      async auth(challenge) {
        if (challenge) {
          challenges.push(challenge);
          token = await refresh(shop.runtime, challenges.length);
        }
        return { Authorization: token };
      },
      fetch: async (request) =>
        request.headers.get('authorization') === 'new'
          ? shop.business.fetch(request)
          : new Response(null, {
              status: 401,
              headers: { 'www-authenticate': 'Bearer error="invalid_token", scope="a b"' },
            }),
    });
    return { ...shop, ucp, challenges };
  }

  test.each([300, 9500])('concurrent calls share one refresh that takes %i ms', async (ms) => {
    const { ucp, id, challenges, runtime } = await guarded((time) =>
      time.sleep(ms).then(() => 'new'),
    );
    const late = runtime.sleep(100).then(() => ucp.getCheckout(id));
    const outcomes = await Promise.all([
      ucp.completeCheckout(id, testPayment()),
      ucp.getCheckout(id),
      ucp.createCart(BASKET),
      late,
    ]);
    expect(outcomes.map(({ kind }) => kind)).toEqual(Array(4).fill('success'));
    expect(challenges).toEqual([
      { scheme: 'bearer', scopes: ['a', 'b'], params: { error: 'invalid_token', scope: 'a b' } },
    ]);
  });

  test('one refresh, then needs_auth; the key is kept for the next call', async () => {
    const { ucp, id, challenges } = await guarded((_, count) => (count > 1 ? 'new' : 'wrong'));
    const refused = await ucp.completeCheckout(id, testPayment());
    expect(refused).toMatchObject({ kind: 'needs_auth', challenge: { scopes: ['a', 'b'] } });
    expect(challenges).toHaveLength(1);
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      keyHash: refused.keyHash,
    });
  });

  test('a refresh that never ends does not hang the calls after it', async () => {
    const { ucp, id } = await guarded((_, count) => (count > 1 ? 'new' : new Promise(() => {})));
    expect(await ucp.getCheckout(id)).toMatchObject({ kind: 'needs_auth', code: 'auth_failed' });
    expect((await ucp.getCheckout(id)).kind).toBe('success');
  });

  test.each([
    ['auth throws', { auth: () => Promise.reject(new Error()) }, 'needs_auth'],
    ['auth returns a header with a line break', { auth: () => ({ a: 'b\r\nc: d' }) }, 'needs_auth'],
    ['sign throws', { sign: () => Promise.reject(new Error()) }, 'rejected'],
  ])('nothing is sent when %s', async (_, options, kind) => {
    const { tab, id, business } = await openShop();
    expect((await tab(options).completeCheckout(id, testPayment())).kind).toBe(kind);
    expect(business.requests).toEqual([]);
  });
});
