import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { until } from '../support/processes.js';
import { completionsAt, launch, openTab, serveShop } from './browsers.js';

// As docs/storefront.md lists them.
const CORS = {
  'access-control-allow-origin': '*',
  'access-control-allow-methods': 'GET, POST, PUT',
  'access-control-allow-headers':
    'Authorization, Content-Type, Idempotency-Key, Request-Id, UCP-Agent',
  'access-control-expose-headers': 'Retry-After, WWW-Authenticate, Date',
};

/** Real tabs, real IndexedDB and real sockets. */
export function browserFlows(name) {
  let browser;
  beforeAll(async () => {
    browser = await launch(name);
  });
  afterAll(() => browser.close());

  async function open(options, intercept) {
    const business = await serveShop({ temper: 'rerun', chargeMs: 1500, ...options }, intercept);
    onTestFinished(business.close);
    const tab = () => openTab(browser, business.origin);
    const page = await tab();
    return { business, tab, page, id: await page.evaluate('create()') };
  }

  test('closing the tab in mid-completion leaves one order, and resume() finds it', async () => {
    const { business, tab, page, id } = await open();
    await page.evaluate(`void pay('${id}')`);
    await until(() => completionsAt(business).length);
    await page.close();
    expect(await (await tab()).evaluate('ucp.resume()')).toMatchObject([
      { kind: 'success', id, orderId: 'ord_1' },
    ]);
    expect(business.ledger).toHaveLength(1);
  });

  test('a reload with a new token is told that the first one placed the order', async () => {
    const { business, page, id } = await open();
    await page.evaluate(`void pay('${id}', 'first')`);
    await until(() => completionsAt(business).length);
    await page.reload();
    expect(await page.evaluate(`pay('${id}', 'second')`)).toMatchObject({
      kind: 'success',
      earlierPayload: true,
    });
    expect([completionsAt(business).length, business.ledger.length]).toEqual([1, 1]);
  });

  test('two tabs paying at once leave one order, and resume() finds it', async () => {
    const { business, tab, page, id } = await open();
    const outcomes = await Promise.all(
      [page, await tab()].map((each, index) => each.evaluate(`pay('${id}', 'card ${index}')`)),
    );
    expect(outcomes).toMatchObject([{ kind: 'success' }, { kind: 'success' }]);
    expect(await page.evaluate('ucp.resume()')).toMatchObject([{ kind: 'success', id }]);
    expect([completionsAt(business).length, business.ledger.length]).toEqual([1, 1]);
  });

  test.each(['wait', 'reject'])(
    'a reset, which the browser may answer with its own resend, is one order (%s)',
    async (temper) => {
      const { business, page, id } = await open({ temper });
      business.script({ when: 'during', reply: 'reset' });
      expect((await page.evaluate(`pay('${id}')`)).kind).toBe('success');
      expect(business.ledger).toHaveLength(1);
    },
  );

  test('a 403 to the browser’s own resend does not hide the order', async () => {
    const { business, page, id } = await open({ temper: 'wait' });
    business.script({ when: 'during', reply: 'reset' }, { reply: 403 });
    expect(await page.evaluate(`pay('${id}')`)).toMatchObject({ kind: 'success', source: 'read' });
    expect(business.ledger).toHaveLength(1);
  });

  test('a redirect is not followed, and the order behind it is found', async () => {
    const { business, page, id } = await open({ chargeMs: 0 });
    business.script({
      when: 'after',
      reply: { status: 307, headers: { location: `/ucp/v1/checkout-sessions/${id}/complete` } },
    });
    expect(await page.evaluate(`pay('${id}')`)).toMatchObject({ kind: 'success', source: 'read' });
    expect(completionsAt(business)).toHaveLength(1);
  });

  test('across origins, the documented CORS headers are enough to see Retry-After', async () => {
    const remote = await serveShop({}, async (request) => {
      const response =
        request.method === 'OPTIONS'
          ? new Response(null, { status: 204 })
          : await remote.fetch(request);
      for (const [header, value] of Object.entries(CORS)) response.headers.set(header, value);
      return response;
    });
    onTestFinished(remote.close);
    const { business } = await open();
    const page = await openTab(browser, `${business.origin}/?endpoint=${remote.endpoint}`);
    remote.script({ reply: { status: 429, headers: { 'retry-after': '600' } } });
    const { kind, retryAt } = await page.evaluate('create().then(pay)');
    expect([kind, retryAt > Date.now() + 500_000]).toEqual(['unavailable', true]);
  });

  test('the simulated business runs in the page, and tells bodies apart', async () => {
    const { page } = await open();
    const statuses = await page.evaluate(async () => {
      const { fetch, endpoint } = globalThis.simulatedBusiness();
      const headers = { 'idempotency-key': crypto.randomUUID() };
      const create = async (quantity) => {
        const body = JSON.stringify({ line_items: [{ item: { id: 'roses' }, quantity }] });
        return (await fetch(`${endpoint}/carts`, { method: 'POST', headers, body })).status;
      };
      return [await create(1), await create(1), await create(2)];
    });
    expect(statuses).toEqual([201, 201, 409]);
  });

  test.runIf(name === 'chromium')('offline, it waits for the network', async () => {
    const { business, page, id } = await open({ chargeMs: 0 });
    await page.setOfflineMode(true);
    const paying = page.evaluate(`pay('${id}')`);
    await sleep(1000);
    await page.setOfflineMode(false);
    const { kind, trace } = await paying;
    expect([
      kind,
      trace.filter(({ type }) => type === 'send').length,
      business.ledger.length,
    ]).toEqual(['success', 1, 1]);
  });
}
