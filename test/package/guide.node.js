// The storefront guide's samples, run as they are written.
import { readFile } from 'node:fs/promises';
import { transform } from 'esbuild';
import { testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { BASKET, openShop } from '../support/shop.js';

const guide = await readFile(`${import.meta.dirname}/../../docs/storefront.md`, 'utf8');
const samples = [...guide.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code]) => code);
const sampleWith = async (text) => {
  const sample = samples.find((code) => code.includes(text));
  return (await transform(sample, { loader: 'ts' })).code;
};
const [opening, paying, resuming] = await Promise.all(
  ['function openCheckout', 'function showPayment(outcome: Outcome) {', 'ucp.resume()'].map(
    sampleWith,
  ),
);
const withoutCalls = (code) => code.match(/^function .*?^}/gms).join('\n');
const AsyncFunction = (async () => {}).constructor;

async function storefront(options) {
  const shop = await openShop(options);
  const saved = new Map();
  const shown = [];
  const localStorage = {
    getItem: (name) => saved.get(name) ?? null,
    setItem: (name, value) => saved.set(name, value),
    removeItem: (name) => saved.delete(name),
  };
  /** Each run is a page load, with a client of its own. */
  const run = (code, more) => {
    const show = (text) => shown.push(text);
    const scope = { ucp: shop.tab(), basket: BASKET, localStorage, show, ...more };
    return new AsyncFunction(...Object.keys(scope), code)(...Object.values(scope));
  };
  return {
    ...shop,
    shown,
    open: async (basket = BASKET) => (await run(`${opening}; return opened;`, { basket })).id,
    pay: (checkoutId) => run(withoutCalls(opening) + paying, { checkoutId }),
    resume: () => run(withoutCalls(opening + paying) + resuming),
  };
}

test('a reload with a changed basket stays on the checkout that is being paid', async () => {
  const { open, tab } = await storefront({ chargeMs: 12_000 });
  const id = await open();
  const bigger = { line_items: [{ item: { id: 'roses' }, quantity: 2 }] };
  await tab().updateCheckout(id, bigger);
  await tab().completeCheckout(id, testPayment(), { policy: { deadlineMs: 1000 } });
  expect(await open(bigger)).toBe(id);
});

test('an earlier order does not end the next purchase, and is thanked for once', async () => {
  const { open, pay, resume, tab, shown } = await storefront();
  const first = await open();
  await pay(first);
  const second = await open();
  await tab().completeCheckout(second, testPayment('challenge'));
  await resume();
  expect([second === first, await open()]).toEqual([false, second]);
  expect(shown).toEqual(['Your order is placed.', 'Your payment is being processed.']);
});

test.each([
  ['vanished', ({ business }, id) => business.forget(id)],
  ['expired', ({ runtime }) => runtime.jump(7 * 3_600_000)],
  ['been paid at the shop', ({ tab }, id) => tab().completeCheckout(id, testPayment())],
])('a checkout that has %s is not offered again', async (_, end) => {
  const shop = await storefront();
  const id = await shop.open();
  await end(shop, id);
  await shop.open();
  expect(await shop.open()).toBe('chk_3');
});

test('a create that stays in doubt is replaced', async () => {
  const { open, business } = await storefront();
  business.script({ on: 'createCheckout', reply: 500, times: 5 });
  expect(await open()).toBe('chk_2');
});
