import { expect, test } from 'vitest';
import {
  button,
  exported,
  factsIn,
  PATIENTLY,
  phase,
  playground,
  region,
  reloadWith,
  shown,
  tabFrom,
} from './browser.js';

const env = playground();
const { open } = env;

const record = (page) => factsIn(region(page, 'Stored records'));
const expectRecord = (page, facts) =>
  expect.poll(() => record(page), PATIENTLY).toMatchObject(facts);
const completions = ({ requests }) =>
  requests.filter(({ operation }) => operation === 'completeCheckout');

test('after a reload in mid-charge, resume() finds the order that the business went on to place', async () => {
  const page = await open('scenario=reload');
  await phase(page, 'paused');
  await expectRecord(page, { State: 'doubt' });
  const { Key: key } = await record(page);
  expect(await shown(page)).toEqual({ kind: undefined, charges: 0 });

  await reloadWith(page, 'Reload now');
  expect(await page.evaluate(() => performance.getEntriesByType('navigation')[0].type)).toBe(
    'reload',
  );
  expect(await region(page, 'ucp-retry').locator('.outcome h4').textContent()).toBe(
    'Outcome of resume()',
  );
  expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1, Order: 'ord_1' });
  await expectRecord(page, { State: 'done', Key: key, Order: 'ord_1' });
  const trace = await exported(page);
  expect(completions(trace).map((request) => request.key)).toEqual([key]);
  expect(trace.ledger.map((charge) => charge.key)).toEqual([key]);
  expect(await region(page, 'ucp-retry').locator('.mark.cut').count()).toBe(1);
});

test('a second tab waits for the first, and both show its one order', async () => {
  const first = await open('scenario=second-tab');
  const second = await tabFrom(first, 'Pay in a second tab');
  await first.bringToFront();
  await phase(first, 'finished');
  for (const page of [first, second]) {
    expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1, Order: 'ord_1' });
  }
  const trace = await exported(second);
  expect(completions(trace)).toHaveLength(1);
  const decisions = trace.events.filter(
    ({ type, operation }) => type === 'decision' && operation !== 'resume',
  );
  expect(decisions.map(({ reason }) => reason)).toEqual(['answered', 'repeat', 'repeat']);
  expect(await region(second, 'ucp-retry').getByText('resume() in page 2').count()).toBe(1);
  expect(second.url()).toBe(first.url());
});

test('when the paying tab closes, the other one finds the order', async () => {
  const first = await open('scenario=reload&chargeMs=12000&speed=1');
  await phase(first, 'paused');
  const [second] = await Promise.all([
    first.context().waitForEvent('page'),
    button(first, 'Second tab').click(),
  ]);
  await phase(second, 'running');
  await first.close();
  await button(second, '100× speed').click();
  await phase(second, 'finished');
  expect(await shown(second)).toMatchObject({ kind: 'success', charges: 1 });
  expect(completions(await exported(second))).toHaveLength(1);
});

test('a changed card after a reload is a conflict until the buyer supersedes', async () => {
  const page = await open('scenario=changed-card');
  await reloadWith(page, 'Reload this page');
  const conflict = await shown(page);
  expect(conflict).toMatchObject({ kind: 'conflict', charges: 0, Changed: 'payment' });
  await expectRecord(page, { State: 'doubt', 'Payload hash': conflict['Earlier payload'] });

  await button(page, 'Supersede and pay').click();
  await expect.poll(() => shown(page), PATIENTLY).toMatchObject({ kind: 'success', charges: 1 });
  const trace = await exported(page);
  expect(trace.ledger.map(({ token }) => token)).toEqual(['approve_card_2']);
  expect(new Set(completions(trace).map(({ key }) => key)).size).toBe(2);
  expect(await region(page, 'Stored records').textContent()).not.toContain('approve_card');
});

test('a changed card is not charged when the first one went through', async () => {
  const page = await open('scenario=changed-card&faults=&chargeMs=6000');
  await reloadWith(page, 'Reload this page');
  expect(await shown(page)).toMatchObject({
    kind: 'success',
    charges: 1,
    'Placed by': 'the earlier payload',
  });
});

test('paying again after a success sends nothing', async () => {
  const page = await open('scenario=lost-reply');
  await phase(page, 'finished');
  await button(page, 'Pay again').click();
  await expect
    .poll(() => shown(page), PATIENTLY)
    .toMatchObject({ Repeat: 'nothing sent', charges: 1 });
});

test('without service workers it says so, and runs all that needs no crash', async () => {
  const page = await open('scenario=reload', { serviceWorkers: 'block' });
  await phase(page, 'paused');
  expect(await page.getByRole('status').textContent()).toContain('refuses service workers');
  expect(await button(page, 'Reload now').isDisabled()).toBe(true);
  await button(page, 'Carry on without').click();
  await phase(page, 'finished');
  expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1 });
});

test('it says so when the browser stops the business, and can run again', async () => {
  const page = await open('scenario=reload');
  await phase(page, 'paused');
  const session = await page.context().newCDPSession(page);
  await session.send('ServiceWorker.enable');
  await session.send('ServiceWorker.stopAllWorkers');
  expect(await page.getByRole('alert').textContent()).toContain('stopped the idle worker');
  await button(page, 'Lost reply').click();
  await phase(page, 'finished');
  expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1 });
});

test('it says so when IndexedDB is refused, and nothing is charged', async () => {
  const page = await env.newPage();
  await page.addInitScript(() => {
    indexedDB.open = () => {
      throw new DOMException('Denied', 'SecurityError');
    };
  });
  await page.goto(`${env.site.url}#speed=100`);
  await phase(page, 'finished');
  expect(await page.getByRole('status').textContent()).toContain('refuses IndexedDB');
  expect(await shown(page)).toMatchObject({ Code: 'store_failed', charges: 0 });
});

test('it says so outside a secure context', async () => {
  const baseURL = 'http://playground.test/';
  const page = await env.newPage({ baseURL });
  // Answered from the local site, so that no request leaves the machine.
  await page.route('**', async (route) => {
    const url = route.request().url().replace(baseURL, env.site.url);
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await page.goto(baseURL);
  expect(await page.getByRole('alert').textContent()).toContain('not a secure context');
});
