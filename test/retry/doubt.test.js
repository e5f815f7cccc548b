import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { BASKET, checkout, errorReply, openShop } from '../support/shop.js';

const HOUR = 3_600_000;
const ONCE = { policy: { maxRequests: 1 } };

/** A shop whose completion has been sent once, with no answer. */
async function inDoubt(when, options, token = 'first') {
  const shop = await openShop(options);
  shop.business.script({ when, reply: 'reset' });
  const lost = await shop.ucp.completeCheckout(shop.id, testPayment(token), ONCE);
  expect(lost).toMatchObject({ kind: 'unknown', cause: 'network_error' });
  return { ...shop, lost };
}

describe.each(['rest', 'mcp'])('over %s', (transport) => {
  test('a healthy completion is one request', async () => {
    const { ucp, id, business } = await openShop({ transport, chargeMs: 1499 });
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      source: 'reply',
      orderId: 'ord_1',
    });
    expect(business.requests).toHaveLength(1);
  });

  test('a reply that hangs is overtaken by a read', async () => {
    const { ucp, id, business, runtime } = await openShop({ transport });
    business.script({ when: 'after', reply: 'hang' });
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      source: 'read',
    });
    expect(runtime.monotonic()).toBe(1500);
  });

  test('a lost request is resent after the quiet period, with the same bytes and a new request id', async () => {
    const { ucp, id, business, sent } = await openShop({ transport });
    business.script({ reply: 'reset' });
    expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('success');
    const [first, second] = sent();
    expect(second).toMatchObject({ key: first.key, body: first.body, at: first.at + 15_000 });
    expect(second.requestId).not.toBe(first.requestId);
  });

  test.each([400, 401, 403, 404, 409, 422, 429])(
    'a later %i does not clear doubt',
    async (status) => {
      const { ucp, id, business, keys } = await openShop({ transport });
      business.script({ reply: 'reset' }, { reply: status, times: Infinity });
      expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('unknown');
      expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('unknown');
      expect(keys()).toHaveLength(1);
    },
  );
});

test('the order of a body’s keys does not change its bytes', async () => {
  const { tab, id, business, sent } = await openShop();
  business.script({ reply: 'reset' });
  await tab().completeCheckout(
    id,
    { signals: { a: 1, b: [{ x: 1, y: 2 }] }, payment: {}, gone: undefined },
    ONCE,
  );
  await tab().completeCheckout(id, { payment: {}, signals: { b: [{ y: 2, x: 1 }], a: 1 } });
  expect(sent().map(({ key, body }) => key + body)).toEqual(
    Array(2).fill(`${sent()[0].key}{"payment":{},"signals":{"a":1,"b":[{"x":1,"y":2}]}}`),
  );
});

test('a gateway’s 503 waits out the quiet period, and the business’s own does not', async () => {
  const gateway = await openShop({ chargeMs: 12_000 });
  gateway.business.script({
    when: 'during',
    reply: { status: 503, headers: { 'retry-after': '1' } },
  });
  expect((await gateway.ucp.completeCheckout(gateway.id, testPayment())).kind).toBe('success');
  expect(gateway.sent()).toHaveLength(1);

  const { ucp, id, business, sent } = await openShop();
  business.script({
    reply: {
      status: 503,
      headers: { 'retry-after': '1' },
      body: { code: 'busy', content: 'Later' },
    },
  });
  await ucp.completeCheckout(id, testPayment());
  expect(sent()[1].at - sent()[0].at).toBe(1050);
});

test('quietMs shortens the wait', async () => {
  const { ucp, id, business, sent } = await openShop({ temper: 'wait' });
  business.script({ reply: 'reset' });
  await ucp.completeCheckout(id, testPayment(), { policy: { quietMs: 1000 } });
  expect(sent()[1].at - sent()[0].at).toBe(1000);
});

test('an abort is `unavailable` before a send, and `unknown` after one or while a record is in doubt', async () => {
  const { ucp, id, runtime, business } = await openShop();
  const aborted = { signal: AbortSignal.abort() };
  expect(await ucp.completeCheckout(id, testPayment(), aborted)).toMatchObject({
    kind: 'unavailable',
    code: 'aborted',
  });
  expect(business.requests).toEqual([]);

  const controller = new AbortController();
  runtime.timer(() => controller.abort(), 100);
  expect(
    await ucp.completeCheckout(id, testPayment(), { signal: controller.signal }),
  ).toMatchObject({ kind: 'unknown', cause: 'aborted' });
  expect((await ucp.completeCheckout(id, testPayment(), aborted)).kind).toBe('unknown');
  expect((await ucp.completeCheckout(id, testPayment('other'), aborted)).kind).toBe('unknown');
});

test('an error left on the checkout by an earlier attempt is not taken for this one’s answer', async () => {
  const { ucp, id, business } = await openShop();
  expect((await ucp.completeCheckout(id, testPayment('accept_then_decline'))).code).toBe(
    'payment_failed',
  );
  business.script({ when: 'during', reply: 'reset' });
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('success');
});

test.each([400, 402, 404, 200])(
  'a refusal in a %i is confirmed by a read, in case it answers a copy',
  async (status) => {
    const { ucp, id, business } = await openShop();
    business.script({
      when: 'after',
      reply: { status, body: errorReply('not_modifiable', 'unrecoverable') },
    });
    expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      source: 'read',
    });
  },
);

test('a refusal after a lost send stays `unknown` while no read confirms it', async () => {
  const { ucp, id, business } = await openShop();
  business.script(
    { reply: 'reset' },
    { reply: 402 },
    { on: 'getCheckout', reply: 502, times: Infinity },
  );
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('unknown');
});

test('a 409 for a first send that is still running is read through', async () => {
  const { ucp, id, business, sent } = await openShop({ chargeMs: 12_000 });
  business.script({
    when: 'during',
    reply: { status: 409, body: errorReply('REQUEST_IN_PROGRESS', 'recoverable') },
  });
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('success');
  expect(sent()).toHaveLength(1);
});

test('a 409 with unfamiliar messages stands only once the quiet period has shown no order', async () => {
  const reply = { status: 409, body: errorReply('invalid_state', 'recoverable') };
  const copy = await openShop({ chargeMs: 12_000 });
  copy.business.script({ when: 'during', reply });
  expect((await copy.ucp.completeCheckout(copy.id, testPayment())).kind).toBe('success');

  const { ucp, id, business, runtime } = await openShop();
  business.script({ reply });
  expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
    kind: 'needs_correction',
    code: 'invalid_state',
    continueUrl: 'https://shop.example/checkout/chk_1',
  });
  expect([runtime.monotonic(), await ucp.resume()]).toEqual([15_000, []]);
});

test.each([
  [409, 'duplicate_request'],
  [423, 'locked'],
  [400, 'invalid_request'],
])('a later %i with the message %s does not clear doubt', async (status, code) => {
  const { ucp, id, business } = await openShop();
  business.script({ reply: 'reset' }, { reply: { status, body: errorReply(code, 'recoverable') } });
  expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
    kind: 'unknown',
    cause: code,
  });
});

test('one failed read does not confirm a refusal, and a refusal outlasts reads that all fail', async () => {
  const copy = await openShop();
  copy.business.script(
    { when: 'after', reply: 400 },
    { on: 'getCheckout', reply: 'reset', times: 2 },
  );
  expect((await copy.ucp.completeCheckout(copy.id, testPayment())).kind).toBe('success');

  const { ucp, id, business } = await openShop();
  business.script({ reply: 402 }, { on: 'getCheckout', reply: 'hang', times: Infinity });
  expect([(await ucp.completeCheckout(id, testPayment())).kind, await ucp.resume()]).toEqual([
    'needs_correction',
    [],
  ]);
});

test.each([403, 405, 501])(
  'supersede works at a business whose reads all get a %i',
  async (reply) => {
    const { ucp, id, business, lost } = await inDoubt('before');
    business.script({ on: 'getCheckout', reply, times: Infinity });
    expect(
      (await ucp.completeCheckout(id, testPayment('second'), { supersede: lost.keyHash })).kind,
    ).toBe('success');
  },
);

test('a vanished checkout proves nothing, and the replay of its key has the answer', async () => {
  const { ucp, id, business } = await inDoubt('after');
  business.forget(id);
  expect((await ucp.resume())[0].kind).toBe('unknown');
  expect((await ucp.completeCheckout(id, testPayment('first'))).kind).toBe('success');
  expect(await ucp.completeCheckout(id, testPayment('first'))).toMatchObject({
    kind: 'success',
    orderId: 'ord_1',
    repeat: true,
    source: 'record',
  });
});

test('a key is not resent after 24 hours', async () => {
  const { tab, id, runtime, sent, lost } = await inDoubt('before', { checkoutLifeMs: 72 * HOUR });
  runtime.jump(24 * HOUR);
  expect(await tab().completeCheckout(id, testPayment('first'))).toMatchObject({
    kind: 'unknown',
    cause: 'key_expired',
  });
  expect(sent()).toHaveLength(1);
  expect(
    (await tab().completeCheckout(id, testPayment('first'), { supersede: lost.keyHash })).kind,
  ).toBe('success');
});

test('nothing is read or resent past expires_at, by the business’s clock', async () => {
  const { ucp, id, business, runtime } = await openShop();
  const body = checkout('ready_for_complete', { expires_at: '2020-01-01T00:00:05Z' });
  const headers = { date: 'Wed, 01 Jan 2020 00:00:00 GMT' };
  business.script(
    { reply: 'reset' },
    { on: 'getCheckout', reply: { status: 200, headers, body } },
    { on: 'getCheckout', reply: 502, times: 99 },
  );
  expect(await ucp.completeCheckout(id, testPayment())).toMatchObject({
    kind: 'unknown',
    cause: 'checkout_expired',
  });
  expect(runtime.monotonic()).toBeGreaterThan(3000);
  expect(runtime.monotonic()).toBeLessThan(5000);
});

test.each(['0001-01-01T00:00:00Z', '1970-01-01T00:00:00Z'])(
  'an expires_at of %s is unset, and stops no resend',
  async (expires_at) => {
    const { ucp, id, business } = await openShop();
    const body = checkout('ready_for_complete', { expires_at });
    business.script(
      { reply: 'reset' },
      { on: 'getCheckout', reply: { status: 200, body }, times: 99 },
    );
    expect([(await ucp.completeCheckout(id, testPayment())).kind, business.ledger.length]).toEqual([
      'success',
      1,
    ]);
  },
);

describe('another payload while one is in doubt', () => {
  test('says so when the earlier one placed the order', async () => {
    const { tab, id, sent } = await inDoubt('during', { chargeMs: 12_000 });
    expect(await tab().completeCheckout(id, testPayment('second'))).toMatchObject({
      kind: 'success',
      earlierPayload: true,
      repeat: true,
    });
    expect(sent()).toHaveLength(1);
  });

  test('is a conflict, until the app supersedes that very key', async () => {
    const { tab, id, keys, business, lost } = await inDoubt('before');
    const second = { ...testPayment('second'), signals: {} };
    const conflict = await tab().completeCheckout(id, second);
    expect(conflict).toMatchObject({
      kind: 'conflict',
      keyHash: lost.keyHash,
      changedFields: ['payment', 'signals'],
    });
    expect(conflict.earlierPayloadHash).toBe(
      lost.trace.find(({ type }) => type === 'send').payloadHash,
    );
    expect(conflict.payloadHash).not.toBe(conflict.earlierPayloadHash);
    expect((await tab().completeCheckout(id, second, { supersede: 'another' })).kind).toBe(
      'conflict',
    );
    expect(keys()).toHaveLength(1);

    expect((await tab().completeCheckout(id, second, { supersede: conflict.keyHash })).kind).toBe(
      'success',
    );
    expect(business.ledger.map(({ token }) => token)).toEqual(['second']);
  });

  test('does not supersede a send that is still running, or one that it cannot read about', async () => {
    const { tab, id, business, lost, sent } = await inDoubt('during', { chargeMs: 12_000 });
    const supersede = () =>
      tab().completeCheckout(id, testPayment('second'), { supersede: lost.keyHash });
    business.script({ on: 'getCheckout', reply: 502, times: Infinity });
    expect((await supersede()).kind).toBe('unknown');
    business.script();
    expect(await supersede()).toMatchObject({ kind: 'success', earlierPayload: true });
    expect(sent()).toHaveLength(1);
  });

  test('holds an update back, and tells it of the order', async () => {
    const waiting = await inDoubt('before');
    expect((await waiting.ucp.updateCheckout(waiting.id, BASKET)).kind).toBe('conflict');
    expect(waiting.sent('updateCheckout')).toEqual([]);
    expect(
      (await waiting.ucp.updateCheckout(waiting.id, BASKET, { supersede: waiting.lost.keyHash }))
        .kind,
    ).toBe('success');
    expect(await waiting.ucp.resume()).toEqual([]);

    const { ucp, id } = await inDoubt('during');
    expect(await ucp.updateCheckout(id, BASKET)).toMatchObject({
      kind: 'unrecoverable',
      code: 'already_completed',
      orderId: 'ord_1',
      earlierPayload: true,
    });
  });

  test('makes a cancel read first', async () => {
    const paid = await inDoubt('during', { chargeMs: 12_000 });
    expect(await paid.ucp.cancelCheckout(paid.id)).toMatchObject({
      kind: 'unrecoverable',
      resource: { status: 'completed' },
    });
    expect(paid.sent('cancelCheckout')).toEqual([]);

    const { ucp, id } = await inDoubt('before');
    expect((await ucp.cancelCheckout(id)).kind).toBe('success');
    expect(await ucp.resume()).toEqual([]);
  });
});

describe('a second endpoint on one origin', () => {
  test('shares doubt and orders when it is the business’s other transport', async () => {
    const { business, tab, id, keys, lost } = await inDoubt('before', { transport: 'mcp' });
    const overRest = tab({ endpoint: business.endpoint, transport: undefined });
    expect(await overRest.completeCheckout(id, testPayment('first'))).toMatchObject({
      kind: 'conflict',
      keyHash: lost.keyHash,
    });
    expect((await tab().completeCheckout(id, testPayment('first'))).kind).toBe('success');
    business.script({ reply: 429, times: Infinity });
    expect((await overRest.completeCheckout(id, testPayment('first'))).kind).toBe('success');
    expect(keys()).toHaveLength(1);
  });

  test('shares no doubt when it is another business with an equal id', async () => {
    const { business, tab, id } = await inDoubt('before');
    const writes = [];
    const fetch = async ({ method }) =>
      method === 'GET'
        ? Response.json(checkout('ready_for_complete'))
        : writes.push(method) &&
          new Response(null, { status: 429, headers: { 'retry-after': '3600' } });
    const other = () => tab({ endpoint: `${business.origin}/other`, fetch });
    expect(await other().resume()).toEqual([]);
    for (const _ of [1, 2])
      expect((await other().completeCheckout(id, testPayment('other'))).kind).toBe('unavailable');
    expect([writes.length, (await tab().resume()).map(({ kind }) => kind)]).toEqual([
      1,
      ['unknown'],
    ]);
  });

  test.each([
    ['rest', '/ucp/v1?shop=other'],
    ['mcp', '/other'],
  ])('does not take an order over %s for the checkout at %s', async (transport, path) => {
    const { business, tab, ucp, id } = await openShop({ transport });
    await ucp.completeCheckout(id, testPayment());
    const fetch = async ({ method }) =>
      Response.json(checkout(method === 'GET' ? 'ready_for_complete' : 'requires_escalation'));
    const other = tab({ endpoint: business.origin + path, transport: undefined, fetch });
    expect((await other.completeCheckout(id, testPayment())).kind).toBe('needs_buyer');
  });

  test('keeps the other transport’s order when the checkout has vanished and the clock is set back', async () => {
    const { business, ucp, tab, id, runtime } = await openShop({ transport: 'mcp' });
    const overRest = tab({ endpoint: business.endpoint, transport: undefined });
    await overRest.completeCheckout(id, testPayment('challenge'));
    business.endChallenge(id, false);
    await tab({ endpoint: business.endpoint, transport: undefined }).resume();
    runtime.jump(-HOUR);
    await ucp.completeCheckout(id, testPayment());
    business.forget(id);
    await runtime.sleep(1000);
    expect(await overRest.completeCheckout(id, testPayment())).toMatchObject({
      kind: 'success',
      orderId: 'ord_1',
    });
  });

  test('is a conflict when only the query has changed', async () => {
    const { business, tab, id } = await inDoubt('before');
    const rotated = tab({ endpoint: `${business.endpoint}?key=2` });
    expect(await rotated.completeCheckout(id, testPayment('first'))).toMatchObject({
      kind: 'conflict',
      code: 'route_changed',
    });
  });

  test('waits for a send in doubt when the business has moved there', async () => {
    const { business, tab, id, sent } = await inDoubt('during', { chargeMs: 12_000 });
    const moved = tab({
      endpoint: `${business.origin}/ucp/v2`,
      fetch: ({ url, method }) => business.fetch(url.replace('v2', 'v1'), { method }),
    });
    expect((await moved.completeCheckout(id, testPayment('first'))).kind).toBe('success');
    expect(sent()).toHaveLength(1);
  });
});

describe('an accepted completion', () => {
  test('is pending at once on an Action, takes no update, and is never sent again', async () => {
    const { ucp, tab, id, business, sent } = await openShop();
    expect(await ucp.completeCheckout(id, testPayment('challenge'))).toMatchObject({
      kind: 'pending',
      resource: { actions: {} },
    });
    expect(business.requests).toHaveLength(1);
    expect((await tab().updateCheckout(id, BASKET)).kind).toBe('pending');
    expect((await tab().completeCheckout(id, testPayment('other'))).kind).toBe('pending');
    business.endChallenge(id, true);
    expect((await tab().resume())[0].kind).toBe('success');
    expect([sent().length, sent('updateCheckout').length]).toEqual([1, 0]);
  });

  test('takes no update when only a read has shown it', async () => {
    const { ucp, id, business, sent } = await openShop();
    await business.fetch(`${business.endpoint}/checkout-sessions/${id}/complete`, {
      method: 'POST',
      body: JSON.stringify(testPayment('challenge')),
    });
    await ucp.getCheckout(id);
    expect((await ucp.updateCheckout(id, BASKET)).kind).toBe('pending');
    expect(sent('updateCheckout')).toEqual([]);
    business.endChallenge(id, false);
    expect((await ucp.updateCheckout(id, BASKET)).kind).toBe('success');
  });

  test('that is abandoned gives the next call a fresh key, even for the same payload', async () => {
    const { ucp, id, business, keys } = await openShop();
    await ucp.completeCheckout(id, testPayment('challenge'));
    business.endChallenge(id, false);
    await ucp.completeCheckout(id, testPayment('challenge'));
    expect(keys()).toHaveLength(2);
  });

  test('that only a read showed may be another’s, so our own send keeps its quiet period', async () => {
    const { ucp, id, business } = await openShop({ chargeMs: 12_000 });
    const anothers = { status: 200, body: checkout('complete_in_progress') };
    business.script({ when: 'during', reply: 'reset' }, { on: 'getCheckout', reply: anothers });
    expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('success');
  });

  test('is pending at the deadline, within the bounds', async () => {
    const { ucp, id, business, runtime } = await openShop({ settleMs: HOUR });
    expect((await ucp.completeCheckout(id, testPayment('accept'))).kind).toBe('pending');
    expect(runtime.monotonic()).toBeGreaterThan(40_000);
    expect(runtime.monotonic()).toBeLessThanOrEqual(45_000);
    expect(business.requests.length).toBeLessThan(40);
  });
});

describe('resume', () => {
  test('follows a send through its quiet period without writing, and repeats an order for ten minutes', async () => {
    const { tab, sent, runtime, id } = await inDoubt('during', { chargeMs: 12_000 });
    expect(await tab().resume()).toMatchObject([
      { kind: 'success', operation: 'completeCheckout', id },
    ]);
    expect(await tab().resume()).toMatchObject([
      { kind: 'success', repeat: true, resource: { status: 'completed' } },
    ]);
    runtime.jump(600_000);
    expect(await tab().resume()).toEqual([]);
    expect(sent()).toHaveLength(1);
  });

  test('makes its requests last when several operations are in doubt', async () => {
    const { ucp, business } = await openShop({ chargeMs: 12_000 });
    const ids = await Promise.all(
      [1, 2, 3, 4].map(async () => (await ucp.createCheckout(BASKET)).id),
    );
    await Promise.all(
      ids.map((id) => ucp.completeCheckout(id, testPayment(), { policy: { deadlineMs: 10 } })),
    );
    business.requests.length = 0;
    expect(await ucp.resume()).toMatchObject(Array(4).fill({ kind: 'success' }));
    expect(business.requests.length).toBeLessThanOrEqual(40);
  });

  test('keeps reporting doubt for 30 days', async () => {
    const { tab, runtime, business, lost } = await inDoubt('before', { checkoutLifeMs: 2e9 });
    business.script({ on: 'getCheckout', reply: 404, times: Infinity });
    runtime.jump(29 * 24 * HOUR);
    expect(await tab().resume()).toMatchObject([{ kind: 'unknown', keyHash: lost.keyHash }]);
    runtime.jump(25 * HOUR);
    expect(await tab().resume()).toEqual([]);
  });
});
