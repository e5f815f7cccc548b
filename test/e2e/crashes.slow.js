// SIGKILL at 20 moments of a completion, then a restart on the same profile or storage.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { killGroup, scratchFolder, until } from '../support/processes.js';
import { serveBusiness } from '../support/serve.js';
import { completionsAt, launch, openTab, serveShop } from './browsers.js';
import { newBuyer, startStorefront } from './storefront-worker.js';

// A business that protects nothing, and a charge that outlasts a restart.
const BUSINESS = { temper: 'rerun', chargeMs: 4000 };

const MARKS = {
  'the click': () => true,
  'the request arrives': (business) => completionsAt(business).length,
  'the charge': (business) => business.ledger.length,
};
const moments = Object.entries({
  'the click': [0, 1, 2, 4, 7, 12, 20],
  'the request arrives': [0, 50, 700, 1500, 1700, 3000, 3950],
  'the charge': [0, 2, 5, 10, 30, 500],
}).flatMap(([mark, delays]) => delays.map((ms) => ({ mark, ms })));

async function reach({ mark, ms }, business) {
  await until(() => MARKS[mark](business));
  if (ms) await sleep(ms);
}

async function expectOneOrder(expect, business, resume, pay) {
  const resumed = await resume();
  // Whatever reached the business was on record first.
  if (completionsAt(business).length) expect(resumed).toMatchObject([{ kind: 'success' }]);
  expect((await pay()).kind).toBe('success');
  await until(() => completionsAt(business).every(({ endedAt }) => endedAt));
  expect(business.ledger).toHaveLength(1);
}

describe.concurrent('killing Chromium', () => {
  test.for(moments)('$ms ms after $mark', async (moment, { expect, onTestFinished }) => {
    const business = await serveShop(BUSINESS);
    const profile = await scratchFolder();
    let browser = await launch('chromium', profile.path);
    onTestFinished(() => killGroup(browser.process()).then(business.close).then(profile.remove));
    let page = await openTab(browser, business.origin);
    const id = await page.evaluate('create()');
    await page.evaluate('ucp.resume()');

    page.evaluate(`pay('${id}')`).catch(() => {});
    await reach(moment, business);
    await killGroup(browser.process());

    browser = await launch('chromium', profile.path);
    page = await openTab(browser, business.origin);
    await expectOneOrder(
      expect,
      business,
      () => page.evaluate('ucp.resume()'),
      () => page.evaluate(`pay('${id}')`),
    );
  });
});

describe.concurrent('killing workerd', () => {
  test.for(moments)('$ms ms after $mark', async (moment, { expect, onTestFinished }) => {
    const business = await serveBusiness(BUSINESS);
    const storage = await scratchFolder();
    let worker = await startStorefront(business, 'durable-object', storage.path);
    onTestFinished(() => worker.kill().then(business.close).then(storage.remove));
    const buyer = await newBuyer(worker);

    buyer.pay(worker).catch(() => {});
    await reach(moment, business);
    await worker.kill();

    worker = await startStorefront(business, 'durable-object', storage.path);
    await expectOneOrder(
      expect,
      business,
      () => buyer.resume(worker),
      () => buyer.pay(worker),
    );
  });
});
