// Real sockets, real time and default settings. Every case is judged by the business's ledger.
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient, memoryStore } from 'ucp-retry';
import { testPayment } from 'ucp-retry/testing';
import { describe, test } from 'vitest';
import { serveBusiness } from '../support/serve.js';
import { BASKET, via } from '../support/shop.js';

const pay = ({ tab, id }, token, options) =>
  tab().completeCheckout(id, testPayment(token), options);
const faulty =
  (fault, token, kind = 'success') =>
  async (shop) => {
    shop.business.script(fault);
    shop.expect((await pay(shop, token)).kind).toBe(kind);
    return { charges: kind === 'success' ? 1 : 0, keys: 1 };
  };

const askedToWait = (status, retryAfter) => async (shop) => {
  const { headers, waitMs } = retryAfter();
  shop.business.script({ reply: { status, headers } });
  shop.expect((await pay(shop)).kind).toBe('success');
  const [refused, next] = shop.business.requests.filter(({ key }) => key).slice(1);
  shop.expect(next.at - refused.at).toBeGreaterThanOrEqual(waitMs);
  return { charges: 1, keys: 1 };
};
const RETRY_AFTER = {
  seconds: () => ({ headers: { 'retry-after': '2' }, waitMs: 2000 }),
  decimals: () => ({ headers: { 'retry-after': '2.5' }, waitMs: 2500 }),
  // By a clock that is a year behind the client's.
  'a date': () => ({
    headers: {
      date: 'Thu, 01 Jan 2026 10:00:00 GMT',
      'retry-after': 'Thu, 01 Jan 2026 10:00:03 GMT',
    },
    waitMs: 3000,
  }),
};

const reloaded = (token, expected) => async (shop) => {
  const page = new AbortController();
  const first = pay(shop, 'first', { signal: page.signal });
  while (!shop.business.requests.some(({ operation }) => operation === 'completeCheckout'))
    await sleep(20);
  page.abort();
  await first;
  shop.expect(await pay(shop, token)).toMatchObject({ kind: 'success', ...expected });
  shop.expect(shop.business.ledger[0].token).toBe('first');
  return { charges: 1, keys: 1 };
};

const scenarios = {
  ...Object.fromEntries(
    [
      ...['before', 'during', 'after'].flatMap((when) =>
        ['reset', 502, 503, 504].map((reply) => ({ when, reply })),
      ),
      ...['before', 'after'].flatMap((when) =>
        ['hang', 'html', 500].map((reply) => ({ when, reply })),
      ),
      ...['stall', 'cut'].map((reply) => ({ when: 'after', reply })),
    ].map((fault) => [`${fault.reply} ${fault.when} the charge`, faulty(fault)]),
  ),
  ...Object.fromEntries(
    [429, 503].flatMap((status) =>
      Object.entries(RETRY_AFTER).map(([form, make]) => [
        `${status} with ${form}`,
        askedToWait(status, make),
      ]),
    ),
  ),
  async 'an accepted completion that ends 3 s later'(shop) {
    shop.expect(await pay(shop, 'accept')).toMatchObject({ kind: 'success', source: 'read' });
    return { charges: 1, keys: 1 };
  },
  'a lost decline': faulty({ when: 'after', reply: 'reset' }, 'decline', 'needs_correction'),
  async 'a decline and then a new card'(shop) {
    shop.expect((await pay(shop, 'decline')).code).toBe('payment_failed');
    shop.expect((await pay(shop, 'another')).kind).toBe('success');
    return { charges: 1, keys: 2 };
  },
  async 'a double click'(shop) {
    const outcomes = await Promise.all([pay(shop), pay(shop)]);
    shop.expect(outcomes.map(({ kind }) => kind)).toEqual(['success', 'success']);
    return { charges: 1, keys: 1 };
  },
  'a reload with the same token': reloaded('first'),
  'a reload with a new token': reloaded('second', { earlierPayload: true }),
};

const shops = ['rest', 'mcp'].flatMap((transport) =>
  ['wait', 'reject', 'rerun'].flatMap((temper) =>
    [600, 4000, 12_000].map((chargeMs) => ({ transport, temper, chargeMs })),
  ),
);
let started = 0;

describe.concurrent.each(shops)(
  '$transport, $temper, a charge of $chargeMs ms',
  ({ transport, ...options }) => {
    test.for(Object.entries(scenarios))(
      '%s',
      { timeout: 120_000 },
      async ([, play], { expect, onTestFinished }) => {
        // Staggered, so that the machine is never the cause of a delay.
        await sleep(started++ * 25);
        const business = await serveBusiness(options);
        onTestFinished(business.close);
        const store = memoryStore();
        const tab = () => createClient({ ...via(business, transport), fetch: undefined, store });
        const { id } = await tab().createCheckout(BASKET);

        const { charges, keys } = await play({ business, tab, id, expect });

        // A second charge might still be running.
        const completions = business.requests.filter(
          ({ operation }) => operation === 'completeCheckout',
        );
        await sleep(Math.max(0, completions.at(-1).at + options.chargeMs + 200 - Date.now()));
        expect(business.ledger).toHaveLength(charges);
        expect(new Set(completions.map(({ key, body }) => key + body)).size).toBe(keys);
      },
    );
  },
);
