import { createClient, memoryStore } from 'ucp-retry';
import { signer } from 'ucp-retry/signing';
import { describe, test } from 'vitest';
import { makeKeys } from '../support/keys.js';
import { bundle, scratchFolder, startWorker, until } from '../support/processes.js';
import { serveBusiness } from '../support/serve.js';
import { BASKET, via } from '../support/shop.js';
import { newBuyer, startStorefront } from './storefront-worker.js';

const completions = ({ requests }) =>
  requests.filter(({ operation }) => operation === 'completeCheckout');

describe.each(['durable-object', 'kv'])('the example storefront on %s', (store) => {
  async function open({ onTestFinished }, chargeMs) {
    const business = await serveBusiness({ temper: 'rerun', chargeMs });
    const folder = await scratchFolder();
    const workers = [];
    const start = async () =>
      workers[workers.push(await startStorefront(business, store, folder.path)) - 1];
    onTestFinished(async () => {
      for (const worker of workers) await worker.kill();
      business.close();
      await folder.remove();
    });
    const worker = await start();
    return { business, worker, start, buyer: await newBuyer(worker) };
  }

  test('recovers a dropped connection, and keeps buyers apart', async (context) => {
    const { business, worker, buyer } = await open(context, 300);
    business.script({ when: 'during', reply: 'reset' });
    context.expect(await buyer.pay(worker)).toMatchObject({ kind: 'success', source: 'read' });

    const other = await newBuyer(worker);
    context.expect(await other.resume(worker)).toEqual([]);
    context
      .expect(await other.pay(worker, { id: buyer.id, ticket: buyer.ticket }))
      .toEqual({ error: 'This is not your checkout.' });
    context.expect(business.ledger).toHaveLength(1);
  });

  test('refuses a payment that nests without end', async (context) => {
    const { worker, buyer } = await open(context, 0);
    const payment = JSON.parse(`{"a":${'['.repeat(70)}${']'.repeat(70)}}`);
    context.expect((await buyer.pay(worker, { payment })).error).toMatch(/not plain JSON/);
  });

  test('finishes a completion after the buyer has disconnected', async (context) => {
    const { business, worker, buyer } = await open(context, 300);
    // Only a call that is still alive after the disconnect can resend.
    business.script({ reply: { status: 429, headers: { 'retry-after': '3' } } });
    context.expect(await buyer.pay(worker, {}, '?disconnect')).toBe('disconnected');
    await until(() => business.ledger.length);
    context.expect(await buyer.resume(worker)).toMatchObject([{ kind: 'success' }]);
  });

  test('loses nothing when workerd is killed in mid-completion', async (context) => {
    const { business, worker, buyer, start } = await open(context, 2000);
    const cut = buyer.pay(worker).catch(() => 'cut');
    await until(() => completions(business).length);
    await worker.kill();
    context.expect(await cut).toBe('cut');
    const restarted = await start();
    context
      .expect(await buyer.resume(restarted))
      .toMatchObject([{ kind: 'success', id: buyer.id }]);
    context.expect(await buyer.pay(restarted)).toMatchObject({ kind: 'success', repeat: true });
    context.expect([completions(business).length, business.ledger.length]).toEqual([1, 1]);
  });
});

test('a client built at module scope boots, and a cancelled request does not hang another', async ({
  expect,
  onTestFinished,
}) => {
  const { privateJwk, publicJwk } = await makeKeys('ES256');
  const business = await serveBusiness({
    temper: 'rerun',
    chargeMs: 1000,
    signingKeys: [publicJwk],
  });
  const script = await bundle('test/e2e/module-scope-worker.js');
  const worker = await startWorker({
    script,
    bindings: { ENDPOINT: business.mcpEndpoint, KEY: privateJwk },
  });
  onTestFinished(() => worker.kill().then(business.close));
  const sign = signer({ privateKey: privateJwk, keyId: 'key-1' });
  const { id } = await createClient({
    ...via(business),
    store: memoryStore(),
    sign,
  }).createCheckout(BASKET);
  const ask = async (action) => (await fetch(`${worker.origin}/${action}/${id}`)).json();

  // The first request dies in the middle of a shared refresh.
  business.script({ on: 'getCheckout', reply: 401, times: 2 });
  expect([await ask('abandon-read'), (await ask('read')).kind]).toEqual(['abandoned', 'success']);

  // The next dies while it holds the lock.
  expect(await ask('abandon-pay')).toBe('abandoned');
  expect(await ask('pay')).toMatchObject({ kind: 'success', source: 'read' });
  expect(business.ledger).toHaveLength(1);
});
