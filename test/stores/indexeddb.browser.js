import { createClient } from 'ucp-retry';
import { indexedDbStore } from 'ucp-retry/indexeddb';
import { simulatedBusiness, storeContract, testPayment } from 'ucp-retry/testing';
import { afterEach, expect, test, vi } from 'vitest';
import { rawEntries, withTable } from '../support/raw-indexeddb.js';
import { BASKET, via } from '../support/shop.js';

afterEach(() => vi.restoreAllMocks());

for (const { name, run } of storeContract((scope) => indexedDbStore({ scope }))) test(name, run);

async function shop() {
  const business = simulatedBusiness();
  const ucp = createClient({
    ...via(business),
    store: indexedDbStore({ scope: 'MARKER@example.com' }),
    policy: { quietMs: 0 },
  });
  const { id } = await ucp.createCheckout(BASKET);
  const entry = async () => (await rawEntries()).find(([key]) => key.includes(business.origin));
  return { business, ucp, id, entry, pay: () => ucp.completeCheckout(id, testPayment('MARKER')) };
}

test('the record before a send is strictly durable, and nothing stored names the buyer', async () => {
  const { pay, entry } = await shop();
  const transaction = vi.spyOn(IDBDatabase.prototype, 'transaction');
  await pay();
  expect(
    transaction.mock.calls
      .filter(([, mode]) => mode === 'readwrite')
      .map(([, , options]) => options.durability),
  ).toEqual(['strict', 'relaxed']);
  expect(JSON.stringify(await entry())).toMatch(/^(?!.*MARKER).*ord_1/);
});

test('a dropped connection is reopened, and expired entries are swept', async () => {
  const { pay } = await shop();
  await withTable((table) =>
    ['expired', 'kept'].map((name) =>
      table.put(
        { scope: 's', name, keepUntil: name === 'kept' ? 9e15 : 1, listUntil: 1 },
        `s ${name}`,
      ),
    ),
  );
  const transaction = vi.spyOn(IDBDatabase.prototype, 'transaction');
  await indexedDbStore().list();
  transaction.mock.contexts.at(-1).close();
  expect((await pay()).kind).toBe('success');
  expect((await rawEntries()).map(([key]) => key).filter((key) => key.startsWith('s '))).toEqual([
    's kept',
  ]);
});

test('a store that cannot be opened, or is over its quota, sends nothing', async () => {
  const { pay, business } = await shop();
  const refuse = (name) => () => {
    throw new DOMException('', name);
  };
  vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(refuse('QuotaExceededError'));
  expect(await pay()).toMatchObject({ kind: 'unavailable', code: 'store_failed' });
  vi.spyOn(IDBDatabase.prototype, 'transaction').mockImplementation(refuse('InvalidStateError'));
  vi.spyOn(IDBFactory.prototype, 'open').mockImplementation(refuse('SecurityError'));
  expect(await pay()).toMatchObject({ kind: 'unknown', cause: 'store_failed' });
  vi.restoreAllMocks();
  expect(business.ledger).toEqual([]);
  expect((await pay()).kind).toBe('success');
});

test('a damaged entry is doubt', async () => {
  const { ucp, id, pay, entry, business } = await shop();
  await ucp.completeCheckout(id, testPayment('decline'));
  const [key] = await entry();
  await withTable((table) => table.put('damaged', key));
  expect([(await pay()).cause, business.ledger]).toEqual(['record_unreadable', []]);
});
