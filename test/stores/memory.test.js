import { memoryStore } from 'ucp-retry';
import { storeContract } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { virtualTime } from '../support/virtual-time.js';

const stores = new Map();
const storeOf = (scope) => stores.get(scope) ?? stores.set(scope, memoryStore()).get(scope);
for (const { name, run } of storeContract(storeOf)) test(name, run);

async function put(store, name, retention) {
  const lock = await store.lock(name);
  return lock
    .write({ name }, { keepMs: 1000, listMs: 1000, durable: false, ...retention })
    .finally(lock.release);
}

test('the contract fails a store without exclusion, and one that ignores scopes', async () => {
  const failures = async (makeStore) =>
    (await Promise.allSettled(storeContract(makeStore).map(({ run }) => run()))).flatMap(
      ({ reason }) => reason?.message ?? [],
    );
  const unlocked = (scope) => ({
    ...storeOf(scope),
    lock: async (name) => (await storeOf(scope).lock(name)) ?? { release() {} },
  });
  expect((await failures(unlocked)).join()).toMatch(/Holders of one lock: expected 1, got 10/);
  expect((await failures((scope) => storeOf(scope.slice(0, 36)))).join()).toMatch(/Another scope/);
});

test('when full, it evicts the oldest finished record and never one in doubt', async () => {
  const store = memoryStore({ maxRecords: 3 });
  await put(store, 'doubt', { durable: true, keepMs: 1e6, listMs: 1e6 });
  for (const name of ['a', 'b', 'c']) await put(store, name, { keepMs: 1e6, listMs: 1e6 });
  expect((await store.list()).map(([name]) => name)).toEqual(['doubt', 'b', 'c']);

  for (const name of ['d', 'e']) await put(store, name, { durable: true, keepMs: 1e6 });
  await expect(put(store, 'f')).rejects.toThrow(/full/);
  expect(await store.read('doubt')).toEqual({ name: 'doubt' });
});

test('a large store keeps all but its oldest hundredth', async () => {
  const store = memoryStore({ maxRecords: 1000 });
  for (let count = 0; count <= 1000; count++)
    await put(store, `${count}`, { keepMs: 1e6, listMs: 1e6 });
  const names = (await store.list()).map(([name]) => name);
  expect([names.length, names[0], names.at(-1)]).toEqual([990, '11', '1000']);
});

test('values expire', async () => {
  const runtime = virtualTime();
  const store = memoryStore({ runtime, maxRecords: 1 });
  await put(store, 'a', { durable: true });
  runtime.jump(1000);
  expect([await store.read('a'), await store.list(), await put(store, 'b')]).toEqual([
    undefined,
    [],
    true,
  ]);
});

test('a live holder keeps its lease, and a dead one loses it and cannot write', async () => {
  const runtime = virtualTime();
  let alive = true;
  const store = memoryStore({
    runtime: { ...runtime, timer: (callback, ms) => runtime.timer(() => alive && callback(), ms) },
  });
  const first = await store.lock('a');
  await runtime.sleep(60_000);
  expect(await store.lock('a')).toBeUndefined();
  alive = false;
  await runtime.sleep(10_000);
  expect(await store.lock('a')).toBeDefined();
  expect(await first.write({}, { keepMs: 1, listMs: 1 })).toBe(false);
});
