import { runInDurableObject } from 'cloudflare:test';
import { env } from 'cloudflare:workers';
import { durableObjectStore } from 'ucp-retry/durable-object';
import { kvStore } from 'ucp-retry/kv';
import { idempotent } from 'ucp-retry/server';
import { expect, test } from 'vitest';
import { expectFrozenRecordsToWork, FROZEN, frozen, rewindClock } from '../support/frozen.js';

test('KV records of format 1 open whole', async () => {
  rewindClock();
  for (const [key, text, metadata] of frozen.kv) await env.KV.put(key, text, { metadata });
  await expectFrozenRecordsToWork(kvStore(env.KV, FROZEN), frozen.kv);
});

test('Durable Object records of format 1 open whole, the guard’s among them', async () => {
  rewindClock();
  const { name, schema, rows } = frozen.durableObject;
  await runInDurableObject(env.JOURNAL.getByName(name), (_, { storage }) => {
    // By the real clock these records have long expired, so no sweep may run.
    storage.setAlarm = async () => {};
    for (const statement of schema) storage.sql.exec(statement);
    for (const row of rows) storage.sql.exec('INSERT INTO records VALUES (?, ?, ?, ?)', ...row);
  });
  const store = durableObjectStore(env.JOURNAL, { scope: FROZEN.scope });
  await expectFrozenRecordsToWork(store, rows);

  const init = {
    method: 'POST',
    body: '{}',
    headers: { 'idempotency-key': '550e8400-e29b-41d4-a716-446655440000' },
  };
  const replayed = await idempotent(() => expect.unreachable(), { store: () => store })(
    new Request('https://shop.example/pay', init),
  );
  expect([replayed.status, await replayed.text()]).toEqual([201, '{"order":"é"}']);
});
