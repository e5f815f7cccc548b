import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { BASKET, errorReply, openShop } from '../support/shop.js';

const basketOf = (quantity) => ({ line_items: [{ item: { id: 'roses' }, quantity }] });

describe('overlapping calls', () => {
  test('a double click on a card that is declined is one attempt, in one tab or two', async () => {
    const { ucp, tab, id, sent } = await openShop({ declineStatus: 402 });
    const outcomes = await Promise.all(
      [ucp, ucp, tab()].map((client) => client.completeCheckout(id, testPayment('decline'))),
    );
    expect(outcomes).toMatchObject(
      Array(3).fill({ kind: 'needs_correction', code: 'payment_failed' }),
    );
    expect(outcomes[1].messages).toEqual(outcomes[0].messages);
    expect(sent()).toHaveLength(1);
  });

  test('a second click after the completion was accepted shares its decline', async () => {
    const { ucp, id, runtime, sent } = await openShop();
    const click = (ms) =>
      runtime.sleep(ms).then(() => ucp.completeCheckout(id, testPayment('accept_then_decline')));
    expect(await Promise.all([click(0), click(1000)])).toMatchObject(
      Array(2).fill({ code: 'payment_failed' }),
    );
    expect(sent()).toHaveLength(1);
  });

  test('a completion that waits for an update is not given the last refusal', async () => {
    const answers = ['decline', 'approve'];
    const { ucp, id, runtime } = await openShop({ authorize: () => answers.shift() });
    await ucp.completeCheckout(id, testPayment());
    await runtime.sleep(10);
    const [, paid] = await Promise.all([
      ucp.updateCheckout(id, BASKET),
      ucp.completeCheckout(id, testPayment()),
    ]);
    expect(paid.kind).toBe('success');
  });

  test('a later call with the declined card is a new operation', async () => {
    const { ucp, id, keys } = await openShop({ chargeMs: 0 });
    for (let click = 0; click < 3; click++) await ucp.completeCheckout(id, testPayment('decline'));
    expect(keys()).toHaveLength(3);
  });

  test('a call that waited reports the answer, and not its own client’s earlier 401', async () => {
    const { ucp, tab, id, business, runtime } = await openShop();
    business.script({ reply: 401 });
    await ucp.completeCheckout(id, testPayment('decline'));
    const other = tab().completeCheckout(id, testPayment('decline'));
    await runtime.sleep(100);
    expect((await ucp.completeCheckout(id, testPayment('decline'))).kind).toBe((await other).kind);
  });

  test('updates go one at a time and in order, so a resend never lands on a newer one', async () => {
    const { ucp, id, business, sent, keys } = await openShop();
    business.script({ on: 'updateCheckout', reply: 'reset' });
    await Promise.all(
      [1, 2, 3, 4, 5].map((quantity) => ucp.updateCheckout(id, basketOf(quantity))),
    );
    expect(
      sent('updateCheckout').map(({ body }) => JSON.parse(body).line_items[0].quantity),
    ).toEqual([1, 1, 2, 3, 4, 5]);
    expect(keys('updateCheckout')).toHaveLength(5);
  });

  test('without the lock it reads, and answers `unknown` unless the order exists', async () => {
    const { ucp, tab, store, id, sent, runtime } = await openShop();
    const locked = tab({ store: { ...store, lock: async () => undefined } });
    expect(await locked.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'unknown',
      cause: 'locked',
    });
    expect(runtime.monotonic()).toBeLessThan(45_000);
    await ucp.completeCheckout(id, testPayment());
    expect((await locked.completeCheckout(id, testPayment())).kind).toBe('success');
    expect(sent()).toHaveLength(1);
  });
});

describe('creates', () => {
  test('equal bodies without an intent are two checkouts, and nothing is stored', async () => {
    const { tab } = await openShop();
    const untouchable = () => {
      throw new Error('The store was used');
    };
    const ucp = tab({ store: { lock: untouchable, read: untouchable, list: untouchable } });
    const outcomes = await Promise.all([ucp.createCheckout(BASKET), ucp.createCheckout(BASKET)]);
    expect(outcomes.map(({ id }) => id).sort()).toEqual(['chk_2', 'chk_3']);
  });

  test('an intent survives a lost reply and a reload, and a repeat shows the present state', async () => {
    const { tab, business, keys } = await openShop();
    business.script({ on: 'createCheckout', when: 'after', reply: 'reset' });
    const intent = 'basket 7';
    expect((await tab().createCheckout(BASKET, { intent, policy: { maxAttempts: 1 } })).kind).toBe(
      'unknown',
    );
    expect(await tab().resume()).toMatchObject([{ kind: 'unknown', operation: 'createCheckout' }]);
    const { id } = await tab().createCheckout(BASKET, { intent });
    await tab().completeCheckout(id, testPayment());
    expect(await tab().createCheckout(BASKET, { intent })).toMatchObject({
      kind: 'success',
      id,
      repeat: true,
      resource: { status: 'completed' },
    });
    expect(keys('createCheckout')).toHaveLength(1);
    expect((await tab().createCheckout(basketOf(2), { intent })).id).not.toBe(id);
  });

  test('an intent keeps its checkout when another basket follows', async () => {
    const { ucp, business } = await openShop();
    const { id } = await ucp.createCheckout(BASKET, { intent: 'a' });
    business.script({ on: 'createCheckout', reply: 400 });
    for (const quantity of [2, 3]) await ucp.createCheckout(basketOf(quantity), { intent: 'a' });
    expect(await ucp.createCheckout(BASKET, { intent: 'a' })).toMatchObject({ id, repeat: true });
  });

  test('a later 400 with messages does not clear a lost create’s doubt', async () => {
    const { ucp, business, keys } = await openShop();
    const body = errorReply('invalid_request', 'recoverable');
    business.script(
      { on: 'createCheckout', when: 'after', reply: 'reset' },
      { on: 'createCheckout', reply: { status: 400, body } },
    );
    expect((await ucp.createCheckout(BASKET, { intent: 'a' })).kind).toBe('unknown');
    expect([
      (await ucp.createCheckout(BASKET, { intent: 'a' })).id,
      keys('createCheckout').length,
    ]).toEqual(['chk_2', 1]);
  });

  test.each([
    [422, 'invalid_phone', 'needs_correction'],
    [409, 'duplicate_request', 'unknown'],
  ])('a lost create whose resend gets a %i with %s is %s', async (status, code, kind) => {
    const { ucp, business } = await openShop();
    business.script(
      { on: 'createCheckout', reply: 'reset' },
      { on: 'createCheckout', reply: { status, body: errorReply(code, 'recoverable') } },
    );
    expect((await ucp.createCheckout(BASKET, { intent: 'a' })).kind).toBe(kind);
  });

  test('a new basket under an intent in doubt is a conflict, and supersede waits out the quiet period', async () => {
    const { tab, business, sent } = await openShop();
    business.script({ on: 'createCheckout', reply: 'reset' });
    await tab().createCheckout(BASKET, { intent: 'a', policy: { maxAttempts: 1 } });
    const { kind, keyHash } = await tab().createCheckout(basketOf(2), { intent: 'a' });
    expect(kind).toBe('conflict');
    expect(
      (await tab().createCheckout(basketOf(2), { intent: 'a', supersede: keyHash })).kind,
    ).toBe('success');
    expect(sent('createCheckout')[1].at - sent('createCheckout')[0].at).toBeGreaterThanOrEqual(
      3000,
    );
  });
});

describe('cancels', () => {
  test('a lost cancel is found by reading', async () => {
    const { ucp, id, business, sent } = await openShop();
    business.script({ on: 'cancelCheckout', when: 'after', reply: 'reset' });
    expect(await ucp.cancelCheckout(id)).toMatchObject({ kind: 'success', source: 'read' });
    expect(await ucp.cancelCheckout(id)).toMatchObject({ kind: 'success', repeat: true });
    expect(sent('cancelCheckout')).toHaveLength(1);
  });

  test('a cart that is gone is canceled only after our send', async () => {
    const { ucp, business } = await openShop();
    const { id } = await ucp.createCart(BASKET);
    business.script({ on: 'cancelCart', when: 'after', reply: 'reset' });
    expect((await ucp.cancelCart(id)).kind).toBe('success');
    expect(await ucp.cancelCart('cart_9')).toMatchObject({
      kind: 'unrecoverable',
      code: 'not_found',
    });
  });
});

describe('a broken store', () => {
  const BREAKS = {
    throws: () => {
      throw new Error('closed');
    },
    'rejects with null': () => Promise.reject(null),
    hangs: () => new Promise(() => {}),
  };
  /** The store, with its locks' writes passed through `intercept`. */
  const withWrites = (store, intercept) => ({
    ...store,
    async lock(name) {
      const lock = await store.lock(name);
      let turn = 0;
      return lock && { ...lock, write: (...args) => intercept(++turn, () => lock.write(...args)) };
    },
  });

  describe.each(Object.entries(BREAKS))('that %s', (_, broken) => {
    test.each(['lock', 'read'])(
      'in %s: it reads, sends nothing, and answers `unknown`',
      async (method) => {
        const { tab, store, id, business, runtime } = await openShop();
        const outcome = await tab({ store: { ...store, [method]: broken } }).completeCheckout(
          id,
          testPayment(),
        );
        expect(outcome).toMatchObject({ kind: 'unknown', cause: 'store_failed' });
        expect(business.requests.map(({ operation }) => operation)).toEqual(['getCheckout']);
        expect(runtime.monotonic()).toBeLessThanOrEqual(5000);
        expect((await tab().completeCheckout(id, testPayment())).kind).toBe('success');
      },
    );

    test('in list: resume does not claim that nothing is in doubt', async () => {
      const { tab, store } = await openShop();
      expect(await tab({ store: { ...store, list: broken } }).resume()).toMatchObject([
        { kind: 'unknown', cause: 'store_failed' },
      ]);
    });

    test('before the send: nothing is sent', async () => {
      const { tab, store, id, sent, runtime } = await openShop();
      const outcome = await tab({ store: withWrites(store, broken) }).completeCheckout(
        id,
        testPayment(),
      );
      expect(outcome).toMatchObject({ kind: 'unavailable', code: 'store_failed' });
      expect(outcome.messages[0].content).toMatch(/closed|null|did not answer/);
      expect(sent()).toEqual([]);
      expect(runtime.monotonic()).toBeLessThanOrEqual(10_000);
    });

    test('after the answer: the answer stands, and the record is not lost', async () => {
      const { tab, store, id } = await openShop();
      const flaky = withWrites(store, (turn, write) => (turn > 1 ? broken() : write()));
      expect((await tab({ store: flaky }).completeCheckout(id, testPayment())).kind).toBe(
        'success',
      );
      expect(await tab().resume()).toMatchObject([{ kind: 'success' }]);
    });
  });

  test('that hangs does not hold up an abort for long', async () => {
    const { tab, store, id, runtime } = await openShop();
    const controller = new AbortController();
    runtime.timer(() => controller.abort(), 50);
    await tab({ store: withWrites(store, BREAKS.hangs) }).completeCheckout(id, testPayment(), {
      signal: controller.signal,
    });
    expect(runtime.monotonic()).toBe(1050);
  });

  test('that is slow does not lengthen the quiet period', async () => {
    const { tab, store, id, business, runtime, sent } = await openShop();
    const slow = withWrites(store, (_, write) => runtime.sleep(700).then(write));
    const pay = (policy) =>
      tab({ store: slow }).completeCheckout(id, testPayment(), {
        policy: { quietMs: 3000, ...policy },
      });
    business.script({ reply: 'reset' });
    await pay({ maxRequests: 1 });
    await pay();
    // The quiet period, and then two writes before the resend.
    expect(sent()[1].at - sent()[0].at).toBe(3000 + 1400);
  });

  test('a write that timed out cannot land on top of a later one', async () => {
    const { tab, store, id, business, runtime } = await openShop();
    business.script({ reply: 429 }, { reply: 'hang' });
    const slow = withWrites(store, (turn, write) =>
      turn === 2 ? runtime.sleep(9000).then(write) : write(),
    );
    await tab({ store: slow }).completeCheckout(id, testPayment(), { policy: { maxAttempts: 2 } });
    expect((await tab().completeCheckout(id, testPayment('other'))).kind).toBe('conflict');
  });

  test('a holder that lost its lock sends nothing, and answers `unknown`', async () => {
    const { tab, store, id, sent } = await openShop();
    const outcome = await tab({ store: withWrites(store, async () => false) }).completeCheckout(
      id,
      testPayment(),
    );
    expect([outcome.kind, sent()]).toEqual(['unknown', []]);
  });

  test.each([['text'], [null], [{ version: 2 }], [{ version: 1, records: [{}], spent: [] }]])(
    'the unreadable record %j is doubt, is kept, and can be superseded',
    async (value) => {
      const { ucp, store, id, sent, business } = await openShop();
      const name = `${business.origin} checkout ${id}`;
      const lock = await store.lock(name);
      await lock.write(value, { keepMs: 1e9, listMs: 1e9, durable: true });
      await lock.release();

      const outcome = await ucp.completeCheckout(id, testPayment());
      expect(outcome).toMatchObject({ kind: 'unknown', cause: 'record_unreadable' });
      expect(await ucp.resume()).toMatchObject([{ kind: 'unknown', id, keyHash: outcome.keyHash }]);
      expect([await store.read(name), sent()]).toEqual([value, []]);
      expect(
        (await ucp.completeCheckout(id, testPayment(), { supersede: outcome.keyHash })).kind,
      ).toBe('success');
    },
  );
});

describe('an unusable reply', () => {
  test.each([
    ['reply_too_large', `"${'x'.repeat(8 << 20)}"`],
    ['reply_too_deep', `${'['.repeat(100_000)}${']'.repeat(100_000)}`],
  ])('%s is named, and nothing is sent twice', async (code, body) => {
    const { ucp, id, business, sent } = await openShop();
    business.script(
      { on: 'getCheckout', reply: { status: 200, body } },
      { reply: { status: 200, body } },
    );
    expect(await ucp.getCheckout(id)).toMatchObject({ kind: 'rejected', code });
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'unknown',
      cause: code,
    });
    expect(sent()).toHaveLength(1);
  });
});

test.each(['this client', 'another tab'])(
  'an aborted update cannot overtake the next one from %s',
  async (who) => {
    const { tab, id, business, runtime } = await openShop();
    const delays = [900];
    const fetch = async (request) => {
      const init = {
        method: request.method,
        headers: request.headers,
        body: (await request.text()) || null,
      };
      await runtime.sleep(delays.pop() ?? 0);
      return business.fetch(request.url, init);
    };
    const kept = [];
    const ucp = tab({ fetch, waitUntil: (work) => kept.push(work.then(runtime.monotonic)) });
    const stepper = new AbortController();
    runtime.timer(() => stepper.abort(), 200);
    const first = await ucp.updateCheckout(id, basketOf(5), { signal: stepper.signal });
    expect([first.kind, runtime.monotonic()]).toEqual(['unknown', 200]);

    const next = who === 'this client' ? ucp : tab();
    expect((await next.updateCheckout(id, basketOf(2))).kind).toBe('success');
    await runtime.sleep(1500);
    await next.completeCheckout(id, testPayment());
    expect([business.ledger[0].amount, await kept[0]]).toEqual([5000, 3000]);
  },
);

test('a checkout in progress does not hold up a cart with the same id', async () => {
  const { ucp, id, business, sent } = await openShop();
  business.script(
    {
      on: 'getCheckout',
      reply: { status: 200, body: { id, status: 'complete_in_progress' } },
      times: 99,
    },
    { on: 'updateCart', reply: { status: 200, body: { id } } },
  );
  await ucp.getCheckout(id);
  expect([(await ucp.updateCart(id, BASKET)).kind, sent('updateCart').length]).toEqual([
    'success',
    1,
  ]);
});
