import { correctCheckout } from 'ucp-retry';
import { testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { BASKET, checkout, openShop } from '../support/shop.js';

const BAD = { email: 'nobody', phone_number: '555' };
const GOOD = { email: 'a@example.com', phone_number: '+15551234567' };
const fixFirst = ({ checkout: { line_items, buyer }, errors: [{ path }] }) => {
  const field = path.replace('$.buyer.', '');
  return { line_items, buyer: { ...buyer, [field]: GOOD[field] } };
};

test.each(['rest', 'mcp'])(
  'over %s each round is a new update, at once, and no order is placed',
  async (transport) => {
    const { ucp, id, keys, sent, runtime } = await openShop({ transport });
    await ucp.updateCheckout(id, { ...BASKET, buyer: BAD });
    expect(await correctCheckout(ucp, id, { fix: fixFirst })).toMatchObject({
      kind: 'ready',
      rounds: 2,
      checkout: { buyer: GOOD },
    });
    expect([keys('updateCheckout').length, sent(), runtime.monotonic()]).toEqual([3, [], 0]);
  },
);

test('it hands off only once the recoverable errors are dealt with', async () => {
  const { ucp } = await openShop();
  const created = await ucp.createCheckout({
    line_items: [{ item: { id: 'piano' }, quantity: 1 }],
    buyer: BAD,
  });
  const stuck = await correctCheckout(ucp, created, { fix: () => {} });
  expect(stuck).toMatchObject({
    kind: 'stuck',
    reason: 'not_fixed',
    errors: [{ code: 'invalid_email' }, { code: 'invalid_phone' }],
  });
  expect(stuck.continueUrl).toBeUndefined();
  expect(await correctCheckout(ucp, created, { fix: fixFirst })).toMatchObject({
    kind: 'needs_buyer',
    errors: [{ code: 'high_value_order' }],
    continueUrl: 'https://shop.example/checkout/chk_2',
  });
});

test('it stops without progress, on fixes that undo each other, and at the bound', async () => {
  const { ucp, id } = await openShop();
  const start = await ucp.updateCheckout(id, { ...BASKET, buyer: BAD });
  const stop = async (options) => {
    const { reason, rounds } = await correctCheckout(ucp, start, options);
    return `${reason} ${rounds}`;
  };
  expect(await stop({ fix: () => ({ ...BASKET, buyer: BAD }) })).toBe('no_progress 1');
  expect(
    await stop({
      fix: ({ round }) => ({ ...BASKET, buyer: round % 2 ? { email: '' } : { phone_number: '' } }),
    }),
  ).toBe('no_progress 3');
  expect(await stop({ fix: fixFirst, maxRounds: 1 })).toBe('max_rounds 1');
});

test.each([`$.actions['com.example.verify'][1]`, '$["actions"]["com.example.verify"][1].config'])(
  'an error at %s goes to the app as an Action',
  async (path) => {
    const { ucp, id, business } = await openShop();
    const messages = [
      { type: 'error', code: 'verify', severity: 'recoverable', content: '', path },
    ];
    const body = checkout('incomplete', {
      messages,
      actions: { 'com.example.verify': [{ id: 'a' }, { id: 'b' }] },
    });
    business.script({ on: 'getCheckout', reply: { status: 200, body } });
    const { kind, actions } = await correctCheckout(ucp, id, { fix: () => expect.unreachable() });
    expect([kind, actions.map(({ action, messages }) => [action.id, messages.length])]).toEqual([
      'needs_action',
      [
        ['a', 0],
        ['b', 1],
      ],
    ]);
  },
);

test('it carries on when an update is refused with a 422 and recoverable errors', async () => {
  const { ucp, id, business } = await openShop();
  const start = await ucp.updateCheckout(id, { ...BASKET, buyer: BAD });
  business.script({
    on: 'updateCheckout',
    reply: { status: 422, body: { messages: [start.messages[1]] } },
  });
  expect(
    await correctCheckout(ucp, start, { fix: () => ({ ...BASKET, buyer: GOOD }) }),
  ).toMatchObject({ kind: 'ready', rounds: 2 });
});

test('it ends on an outcome that cannot be corrected', async () => {
  const { ucp, id, business } = await openShop();
  const start = await ucp.updateCheckout(id, { ...BASKET, buyer: BAD });
  business.script({ on: 'updateCheckout', reply: 403 });
  expect(await correctCheckout(ucp, start, { fix: fixFirst })).toMatchObject({
    kind: 'ended',
    outcome: { kind: 'needs_auth' },
  });
  await ucp.updateCheckout(id, BASKET);
  expect(
    (await correctCheckout(ucp, await ucp.completeCheckout(id, testPayment()), { fix: fixFirst }))
      .kind,
  ).toBe('ended');
});

test('it starts from an update that was refused with a 4xx and no checkout', async () => {
  const { ucp, id, business } = await openShop();
  const messages = [{ type: 'error', code: 'invalid_phone', severity: 'recoverable' }];
  business.script({ on: 'updateCheckout', reply: { status: 400, body: { messages } } });
  const start = await ucp.updateCheckout(id, { ...BASKET, buyer: BAD });
  const fix = ({ checkout, errors }) => {
    expect([checkout.id, errors]).toMatchObject([id, messages]);
    return { ...BASKET, buyer: GOOD };
  };
  expect(await correctCheckout(ucp, start, { fix })).toMatchObject({ kind: 'ready', rounds: 1 });

  business.forget(id);
  expect(await correctCheckout(ucp, start, { fix })).toMatchObject({
    kind: 'ended',
    outcome: { code: 'not_found' },
  });
});

test('the same error about the next item in line is progress', async () => {
  const { ucp, id, business } = await openShop();
  const messages = [{ type: 'error', code: 'out_of_stock', path: '$.line_items[0]' }];
  const soldOut = (on, ...ids) => {
    const line_items = ids.map((id) => ({ item: { id }, quantity: 1 }));
    return { on, reply: { status: 200, body: checkout('incomplete', { messages, line_items }) } };
  };
  business.script(
    soldOut('getCheckout', 'tulips', 'lilies', 'roses'),
    soldOut('updateCheckout', 'lilies', 'roses'),
  );
  const fix = ({ checkout }) => ({ line_items: checkout.line_items.slice(1) });
  expect(await correctCheckout(ucp, id, { fix })).toMatchObject({ kind: 'ready', rounds: 2 });
});
