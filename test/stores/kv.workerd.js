import { env } from 'cloudflare:workers';
import { createClient } from 'ucp-retry';
import { kvStore } from 'ucp-retry/kv';
import { simulatedBusiness, storeContract, testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { systemRuntime } from '../../src/runtime.ts';
import { BASKET, via } from '../support/shop.js';
import { mapKv, strictKv } from '../support/strict-kv.js';
import { virtualTime } from '../support/virtual-time.js';

const secret = 'a secret of at least 32 characters';

describe.each([
  ['local KV', () => env.KV],
  ['production’s rules', () => strictKv(env.KV).location()],
  [
    'production’s rules, blind to its own writes',
    () => strictKv(env.KV, { seesOwnWrites: false }).location(),
  ],
])('the contract on %s', (_, makeNamespace) => {
  const namespace = makeNamespace();
  for (const { name, run } of storeContract((scope) => kvStore(namespace, { secret, scope })))
    test(name, run);
});

/** Real KV under production's rules, with a wall clock that can be moved on. */
async function kvShop(options) {
  let ahead = 0;
  const runtime = { ...systemRuntime, now: () => Date.now() + ahead };
  const business = simulatedBusiness({ chargeMs: 100, ...options });
  const kv = strictKv(env.KV, runtime);
  const scope = crypto.randomUUID();
  // Each client gets a copy of the binding, as a new isolate would.
  const at = (location, more, transport) =>
    createClient({
      ...via(business, transport),
      runtime,
      store: kvStore({ ...location }, { secret, scope, runtime, ...more }),
    });
  const { id } = await at(kv.location()).createCheckout(BASKET);
  const keys = () =>
    new Set(
      business.requests
        .filter(({ operation }) => operation === 'completeCheckout')
        .map(({ key }) => key),
    );
  return {
    business,
    kv,
    at,
    id,
    keys,
    pass: (ms) => {
      ahead += ms;
    },
  };
}

test('a healthy completion is one request and two writes, under a UUID', async () => {
  const { business, kv, at, id, keys } = await kvShop();
  expect((await at(kv.location()).completeCheckout(id, testPayment('MARKER'))).kind).toBe(
    'success',
  );
  expect([kv.puts.length, business.requests.length]).toEqual([2, 2]);
  expect([...keys()][0]).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
  expect(JSON.stringify(kv.puts)).not.toMatch(new RegExp(`MARKER|${secret}`));
});

test.each(['wait', 'reject'])(
  'three blind locations use one key, and a business that locks it (%s) charges once',
  async (temper) => {
    const { business, kv, at, id, keys } = await kvShop({ temper });
    const outcomes = await Promise.all(
      [1, 2, 3].map(() => at(kv.location()).completeCheckout(id, testPayment())),
    );
    expect(outcomes.map(({ kind }) => kind)).toEqual(Array(3).fill('success'));
    expect([keys().size, business.ledger.length]).toEqual([1, 1]);
  },
);

test('they agree on the new card’s key when one of them missed the decline', async () => {
  const { business, kv, at, id, keys, pass } = await kvShop({ temper: 'reject' });
  const locations = [kv.location(), kv.location(), kv.location()];
  await at(locations[0]).completeCheckout(id, testPayment('decline'));
  pass(30_000);
  await Promise.all(kv.puts.map(({ key }) => locations[2].get(key)));
  pass(31_000);
  const outcomes = await Promise.all(
    locations.map((location) => at(location).completeCheckout(id, testPayment())),
  );
  expect(outcomes.map(({ trace }) => trace[1].record)).toEqual(['closed', 'closed', undefined]);
  expect(outcomes.map(({ kind }) => kind)).toEqual(Array(3).fill('success'));
  expect([keys().size, business.ledger.length]).toEqual([2, 1]);
});

test('a location that missed the decline of the same card replays it, and then finds the order', async () => {
  const answers = ['decline', 'approve'];
  const { business, kv, at, id } = await kvShop({ authorize: () => answers.shift() });
  const here = kv.location();
  for (const kind of ['needs_correction', 'success'])
    expect((await at(here).completeCheckout(id, testPayment())).kind).toBe(kind);
  expect((await at(kv.location()).completeCheckout(id, testPayment())).kind).toBe('success');
  expect(business.ledger).toHaveLength(1);
});

test('three quick declines each take a fresh key, and hit no write limit', async () => {
  const { kv, at, id, keys } = await kvShop({ chargeMs: 0 });
  const location = kv.location();
  for (let click = 0; click < 3; click++)
    expect((await at(location).completeCheckout(id, testPayment('decline'))).code).toBe(
      'payment_failed',
    );
  expect([keys().size, kv.limited, new Set(kv.puts.map(({ key }) => key)).size]).toEqual([3, 0, 6]);
});

test('a location that missed the order cannot overwrite it', async () => {
  const { business, kv, at, id, pass } = await kvShop();
  await at(kv.location()).completeCheckout(id, testPayment());
  business.forget(id);
  pass(2000);
  await at(kv.location()).completeCheckout(id, testPayment('other'));
  pass(61_000);
  expect(await at(kv.location()).resume()).toMatchObject([{ kind: 'success', orderId: 'ord_1' }]);
});

test('resume reads nothing of past purchases, and still finds a doubt among them', async () => {
  const { business, kv, at, id, pass } = await kvShop({ chargeMs: 0 });
  const location = kv.location();
  for (const intent of ['a', 'b', 'c']) {
    const created = await at(location).createCheckout(BASKET, { intent });
    for (const card of ['decline', 'approve'])
      await at(location).completeCheckout(created.id, testPayment(card));
  }
  pass(3_600_000);
  const blind = { ...kv.location(), get: () => expect.unreachable() };
  expect(await at(blind).resume()).toEqual([]);

  business.script({ when: 'after', reply: 'reset' });
  await at(location).completeCheckout(id, testPayment(), { policy: { maxRequests: 1 } });
  pass(3_600_000);
  expect(await at(kv.location()).resume()).toMatchObject([{ kind: 'success', id }]);
});

test('resume finds a doubt that a stale location wrote under a later decline', async () => {
  const { business, kv, at, id, pass } = await kvShop({ chargeMs: 0 });
  await at(kv.location()).completeCheckout(id, testPayment('decline'));
  pass(2000);
  business.script({ when: 'after', reply: 'reset' });
  await at(kv.location()).completeCheckout(id, testPayment(), { policy: { maxRequests: 1 } });
  pass(3_600_000);
  expect(await at(kv.location()).resume()).toMatchObject([{ kind: 'success', id }]);
});

describe('when two locations have each left a doubt', () => {
  async function twoDoubts(transports = ['rest', 'rest']) {
    const shop = await kvShop({ temper: 'reject' });
    const { business, kv, at, id, pass } = shop;
    const pay = (card, options, transport) =>
      at(kv.location(), {}, transport).completeCheckout(id, testPayment(card), options);
    business.script({ reply: 'reset', times: 2 });
    const lost = await Promise.all(
      ['a', 'b'].map((card, index) => pay(card, { policy: { maxRequests: 1 } }, transports[index])),
    );
    pass(61_000);
    return { ...shop, pay, lost };
  }

  test.each(['rest', 'mcp'])(
    'over rest and %s, a new key waits until both are superseded',
    async (transport) => {
      const { business, keys, pass, pay, lost } = await twoDoubts(['rest', transport]);
      const conflicts = [];
      for (const _ of lost) {
        conflicts.push(await pay('c', { supersede: conflicts.at(-1)?.keyHash }));
        pass(61_000);
      }
      const hashes = (outcomes) => outcomes.map(({ keyHash }) => keyHash).sort();
      expect([hashes(conflicts), keys().size]).toEqual([hashes(lost), 2]);
      expect((await pay('c', { supersede: conflicts[1].keyHash })).kind).toBe('success');
      expect(business.ledger).toHaveLength(1);
    },
  );

  test('resume reports the checkout once, and an order ends both', async () => {
    const { kv, at, pass, pay } = await twoDoubts();
    const resumed = async () => (await at(kv.location()).resume()).map(({ kind }) => kind);
    expect(await resumed()).toEqual(['unknown']);
    for (const card of ['a', 'b']) await pay(card);
    pass(61_000);
    expect(await resumed()).toEqual(['success']);
    pass(600_000);
    expect(await resumed()).toEqual([]);
  });
});

test.each([0, 1])(
  'a cancel waits out the latest send, when it is that of doubt %i',
  async (index) => {
    const runtime = virtualTime();
    const business = simulatedBusiness({ temper: 'reject', chargeMs: 12_000, runtime });
    const kv = strictKv(mapKv(runtime.now), runtime);
    const [here, there] = [kv.location(), kv.location()].map((location) =>
      createClient({
        ...via(business),
        runtime,
        store: kvStore(location, { secret, scope: 'a', runtime }),
      }),
    );
    const { id } = await here.createCheckout(BASKET);
    const pay = (client, card) =>
      client.completeCheckout(id, testPayment(card), { policy: { deadlineMs: 1000 } });
    business.script({ reply: 'reset', times: 2 });
    for (const client of index ? [there, here] : [here, there])
      await pay(client, client === here ? 'a' : 'b');
    await runtime.sleep(55_000);
    await pay(here, 'a');
    await runtime.sleep(6000);
    expect(await here.cancelCheckout(id)).toMatchObject({ code: 'already_completed' });
  },
);

test('a 429 at one location does not let a day-old key that another has used be replaced', async () => {
  const { business, kv, at, id, keys, pass } = await kvShop({ checkoutLifeMs: 2e9 });
  const pay = (options) => at(kv.location()).completeCheckout(id, testPayment(), options);
  business.script(
    { reply: 'reset' },
    { reply: { status: 429, headers: { 'retry-after': '120' } } },
  );
  await pay({ policy: { maxRequests: 1 } });
  pass(2000);
  await pay();
  pass(25 * 3_600_000);
  const late = await pay();
  expect([late.kind, late.cause, keys().size]).toEqual(['unknown', 'key_expired', 1]);
  expect((await pay({ supersede: late.keyHash })).kind).toBe('success');
});

test('an order over one transport outlives an earlier decline over the other', async () => {
  const { business, kv, at, id } = await kvShop();
  const location = kv.location();
  await at(location).completeCheckout(id, testPayment('decline'));
  await at(location, {}, 'mcp').completeCheckout(id, testPayment());
  await at(location).completeCheckout(id, testPayment());
  business.forget(id);
  expect(await at(location).completeCheckout(id, testPayment())).toMatchObject({
    kind: 'success',
    orderId: 'ord_1',
  });
});

test('another buyer or another secret gives another key', async () => {
  const { business, kv, at, id, keys } = await kvShop();
  business.script({ reply: 400, times: 3 });
  for (const more of [{}, { scope: 'other' }, { secret: secret.toUpperCase() }])
    await at(kv.location(), more).completeCheckout(id, testPayment());
  expect(keys().size).toBe(3);
});

test('a missing or short secret and a missing scope are refused, with the way to make one', () => {
  for (const options of [undefined, { scope: 'a' }, { scope: 'a', secret: 'short' }]) {
    expect(() => kvStore(env.KV, options)).toThrow(/secret must be .*openssl rand -hex 32/);
  }
  for (const scope of [undefined, ''])
    expect(() => kvStore(env.KV, { secret, scope })).toThrow(/scope must be .*crypto.randomUUID/);
  expect(() => kvStore(env.TYPO, { secret, scope: 'a' })).toThrow(/KV binding/);
});
