import { runDurableObjectAlarm, runInDurableObject } from 'cloudflare:test';
import { env } from 'cloudflare:workers';
import { createClient } from 'ucp-retry';
import { durableObjectStore } from 'ucp-retry/durable-object';
import { kvStore } from 'ucp-retry/kv';
import { idempotent } from 'ucp-retry/server';
import { simulatedBusiness, storeContract, testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/journal/hash.ts';
import { BASKET, via } from '../support/shop.js';

const KEEP = { keepMs: 60_000, listMs: 60_000, durable: true };
const storeOf = (scope) => durableObjectStore(env.JOURNAL, { scope });
const stubOf = async (scope) => env.JOURNAL.getByName(await sha256(`scope ${scope}`));
const sql = async (scope, query) =>
  runInDurableObject(await stubOf(scope), (_, { storage }) => storage.sql.exec(query).toArray());

for (const { name, run } of storeContract(storeOf)) test(name, run);

test('a holder whose lease ran out cannot overwrite its successor', async () => {
  const store = storeOf('fenced');
  const slow = await store.lock('a');
  await sql('fenced', 'UPDATE leases SET until = 0');
  const successor = await store.lock('a');
  await successor.write({ by: 'successor' }, KEEP);
  await successor.release();
  expect([await slow.write({ by: 'slow' }, KEEP), await store.read('a')]).toEqual([
    false,
    { by: 'successor' },
  ]);
  await slow.release();
});

test('a call that the runtime repeats, or delivers late, changes nothing', async () => {
  const stub = await stubOf('repeated');
  expect([await stub.acquire('a', 'me'), await stub.acquire('a', 'me')]).toEqual([
    { json: null },
    { json: null },
  ]);
  for (const turn of [1, 2]) await stub.write('a', 'me', turn, `${turn}`, KEEP);
  await stub.acquire('a', 'me');
  await stub.write('a', 'me', 1, '1', KEEP);
  expect(await stub.read('a')).toBe('2');
});

test('after an exception it asks again, with a new stub', async () => {
  let stubs = 0;
  const flaky = {
    idFromName: (name) => env.JOURNAL.idFromName(name),
    get: (id) =>
      stubs++ ? env.JOURNAL.get(id) : { list: () => Promise.reject(new Error('reset')) },
  };
  expect(await durableObjectStore(flaky, { scope: 'flaky' }).list()).toEqual([]);
});

test('the alarm drops expired records, and at last the whole object', async () => {
  const store = storeOf('swept');
  for (const name of ['old', 'new']) {
    const lock = await store.lock(name);
    await lock.write({}, KEEP).finally(lock.release);
  }
  await sql('swept', "UPDATE records SET keep_until = 0 WHERE name = 'old'");
  expect(await runDurableObjectAlarm(await stubOf('swept'))).toBe(true);
  expect(await sql('swept', 'SELECT name FROM records')).toEqual([{ name: 'new' }]);
  await sql('swept', 'UPDATE records SET keep_until = 0');
  expect(await runDurableObjectAlarm(await stubOf('swept'))).toBe(true);
  expect(await sql('swept', "SELECT name FROM sqlite_master WHERE name = 'records'")).toEqual([]);
  expect(await store.list()).toEqual([]);
});

test('100 concurrent completions with mixed payloads give one charge', async () => {
  const business = simulatedBusiness({ temper: 'rerun', chargeMs: 300 });
  const client = () => createClient({ ...via(business), store: storeOf('crowd') });
  const { id } = await client().createCheckout(BASKET);
  const outcomes = await Promise.all(
    Array.from({ length: 100 }, (_, index) =>
      client().completeCheckout(id, testPayment(`card ${index % 7}`)),
    ),
  );
  expect(outcomes).toMatchObject(Array(100).fill({ kind: 'success', orderId: 'ord_1' }));
  expect(business.ledger).toHaveLength(1);
});

test('200 concurrent duplicates through the guard run the handler once', async () => {
  let runs = 0;
  const handler = () => scheduler.wait(100).then(() => Response.json({ run: ++runs }));
  const guard = idempotent(handler, { store: () => storeOf('caller'), waitMs: 30_000 });
  const init = { method: 'POST', body: '{}', headers: { 'idempotency-key': crypto.randomUUID() } };
  const texts = await Promise.all(
    Array.from({ length: 200 }, async () =>
      (await guard(new Request('https://shop.example', init))).text(),
    ),
  );
  expect([runs, new Set(texts)]).toEqual([1, new Set(['{"run":1}'])]);
});

test.each([
  ['the Durable Object', storeOf],
  ['KV', (scope) => kvStore(env.KV, { secret: 's'.repeat(32), scope })],
])(
  '1,000 buyers at once on %s each get one order, and see only their own',
  { timeout: 300_000 },
  async (_, makeStore) => {
    const business = simulatedBusiness({ temper: 'rerun' });
    // One machine stands in for a thousand objects, so its stalls must not count as failures.
    const policy = {
      storeTimeoutMs: 200_000,
      timeoutMs: 200_000,
      deadlineMs: 500_000,
      readAfterMs: 200_000,
      quietMs: 3e6,
    };
    const purchases = await Promise.all(
      // Equal intents and bodies, and scopes that are prefixes of each other.
      Array.from({ length: 1000 }, async (_, buyer) => {
        const ucp = createClient({ ...via(business), store: makeStore(`buyer ${buyer}`), policy });
        const { id } = await ucp.createCheckout(BASKET, { intent: 'basket' });
        const { orderId } = await ucp.completeCheckout(id, testPayment());
        expect(await ucp.resume()).toMatchObject([{ id, orderId }]);
        return `${id} ${orderId}`;
      }),
    );
    expect(new Set(purchases).size).toBe(1000);
    expect(
      business.ledger.map(({ checkoutId, orderId }) => `${checkoutId} ${orderId}`).sort(),
    ).toEqual(purchases.sort());
  },
);

test('a missing binding or scope is refused by name', () => {
  expect(() => durableObjectStore(env.KV, { scope: 'a' })).toThrow(/UcpJournal/);
  expect(() => durableObjectStore(env.JOURNAL)).toThrow(/scope must be/);
});
