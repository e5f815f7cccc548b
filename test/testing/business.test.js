import { createClient, memoryStore } from 'ucp-retry';
import { fastRuntime, simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { BASKET, openShop, via } from '../support/shop.js';

// The other suites rest on this: a careless client really is charged twice here.
test.each([
  ['rerun', true, [200, 200], 2],
  ['reject', true, [200, 409], 1],
  ['wait', true, [200, 200], 1],
  ['reject', false, [200, 200], 2],
  ['wait', false, [200, 409], 1],
])(
  'the %s temper, given a second request in flight (same key: %s), answers %j and charges %i',
  async (temper, sameKey, statuses, charges) => {
    const { business, id, runtime } = await openShop({ temper });
    const key = crypto.randomUUID();
    const pay = async (delayMs, key) => {
      await runtime.sleep(delayMs);
      const init = {
        method: 'POST',
        headers: { 'idempotency-key': key },
        body: JSON.stringify(testPayment()),
      };
      return (await business.fetch(`${business.endpoint}/checkout-sessions/${id}/complete`, init))
        .status;
    };
    expect(await Promise.all([pay(0, key), pay(100, sameKey ? key : crypto.randomUUID())])).toEqual(
      statuses,
    );
    expect([await pay(0, key), business.ledger.length]).toEqual([200, charges]);
  },
);

test.each([
  ['before', 0, 0],
  ['during', 300, 1],
  ['after', 600, 1],
])('a fault %s the charge comes at %i ms, and leaves %i charges', async (when, ms, charges) => {
  const { business, ucp, id, runtime } = await openShop();
  business.script({ when, reply: 'reset' });
  await ucp.completeCheckout(id, testPayment(), { policy: { maxRequests: 1 } });
  expect(runtime.monotonic()).toBe(ms);
  await runtime.sleep(1000);
  expect(business.ledger).toMatchObject(Array(charges).fill({ checkoutId: id, amount: 2500 }));
});

test.each(['wait', 'reject', 'rerun'])(
  'the %s temper forgets a key after keyLifeMs',
  async (temper) => {
    const { business, runtime } = await openShop({ temper, keyLifeMs: 60_000 });
    const headers = { 'idempotency-key': crypto.randomUUID() };
    const ids = [];
    for (const ms of [0, 59_000, 2000]) {
      runtime.jump(ms);
      const init = { method: 'POST', headers, body: JSON.stringify(BASKET) };
      ids.push(
        (await (await business.fetch(`${business.endpoint}/checkout-sessions`, init)).json()).id,
      );
    }
    expect(ids).toEqual(['chk_2', 'chk_2', 'chk_3']);
  },
);

test('a bad option or fault is named', () => {
  expect(() => simulatedBusiness({ temper: 'calm' })).toThrow(/temper/);
  for (const reply of ['explode', '503', { status: '503' }, 99])
    expect(() => simulatedBusiness().script({ reply })).toThrow(/reply must be/);
  expect(() => simulatedBusiness().script({ reply: 500, on: 'pay' })).toThrow(/on must be/);
});

test('fastRuntime plays a whole quiet period', async () => {
  const runtime = fastRuntime(50);
  const business = simulatedBusiness({ runtime });
  const policy = { deadlineMs: 1e7, timeoutMs: 1e6, storeTimeoutMs: 1e6 };
  const ucp = createClient({ ...via(business), store: memoryStore(), runtime, policy });
  business.script({ reply: 'reset' });
  await ucp.completeCheckout((await ucp.createCheckout(BASKET)).id, testPayment());
  expect(business.ledger[0].at - business.requests[1].at).toBeGreaterThan(14_000);
});
