import ky from 'ky';
import { createClient, memoryStore } from 'ucp-retry';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { BASKET, errorReply, openShop, PROFILE, via } from './support/shop.js';

const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;

/** A client that keeps the requests that it makes. */
function spy(options, respond = () => Response.json({ ucp: {} })) {
  const requests = [];
  const fetch = async (request) => {
    requests.push({
      url: request.url,
      method: request.method,
      body: await request.text(),
      ...Object.fromEntries(request.headers),
    });
    return respond(request);
  };
  const policy = { maxRequests: 1 };
  return {
    requests,
    ucp: createClient({
      endpoint: 'https://shop.example/ucp/',
      profile: PROFILE,
      store: memoryStore(),
      fetch,
      policy,
      ...options,
    }),
  };
}

test.each(['rest', 'mcp'])(
  'all 13 operations work over %s, and only writes carry a key',
  async (transport) => {
    const business = simulatedBusiness({ mcpReplies: 'events' });
    const ucp = createClient({ ...via(business, transport), store: memoryStore() });
    const outcomes = [
      await ucp.searchCatalog({ query: 'roses' }),
      await ucp.lookupCatalog({ ids: ['vase'] }),
      await ucp.getProduct({ id: 'vase' }),
      await ucp.createCart(BASKET),
      await ucp.updateCart('cart_1', BASKET),
      await ucp.getCart('cart_1'),
      await ucp.cancelCart('cart_1'),
      await ucp.createCheckout(BASKET),
      await ucp.updateCheckout('chk_1', BASKET),
      await ucp.getCheckout('chk_1'),
      await ucp.completeCheckout('chk_1', testPayment()),
      await ucp.getOrder('ord_1'),
      await ucp.cancelCheckout((await ucp.createCheckout(BASKET)).id),
    ];
    expect(outcomes).toMatchObject(
      Array(13).fill({ kind: 'success', decision: 'success', resource: { ucp: {} } }),
    );
    expect(new Set(outcomes.map(({ operation }) => operation)).size).toBe(13);
    expect(business.requests).toHaveLength(14);
    for (const { operation, key = 'none', requestId } of business.requests) {
      expect(key).toMatch(/^(get|search|lookup)/.test(operation) ? 'none' : UUID);
      expect(requestId).toMatch(UUID);
    }
  },
);

test('headers are layered, and an id stays one path segment', async () => {
  const { ucp, requests } = spy({
    headers: { 'X-A': 'client', 'x-b': 'client', 'ucp-agent': 'no' },
    keyFormat: 'hex',
  });
  await ucp.cancelCheckout('gid://a/../b?c#d $&', { headers: new Headers({ 'x-a': 'call' }) });
  expect(requests[0]).toMatchObject({
    url: 'https://shop.example/ucp/checkout-sessions/gid%3A%2F%2Fa%2F..%2Fb%3Fc%23d%20%24%26/cancel',
    'x-a': 'call',
    'x-b': 'client',
    'ucp-agent': `profile="${PROFILE}"`,
    'idempotency-key': expect.stringMatching(/^[\da-f]{64}$/),
  });
});

test('the app’s ky instance keeps its hooks and headers, and loses its retries and prefix', async () => {
  const hooks = { beforeRequest: [({ request }) => request.headers.set('x-hook', 'ran')] };
  const own = ky.create({
    prefix: 'https://app.example',
    headers: { 'x-app': '1' },
    retry: { limit: 3, methods: ['post'], delay: () => 0 },
    hooks,
  });
  const { ucp, requests } = spy({ ky: own }, () =>
    Promise.reject(new TypeError('Failed to fetch')),
  );
  await ucp.createCart(BASKET);
  expect(requests).toMatchObject([
    { url: 'https://shop.example/ucp/carts', 'x-app': '1', 'x-hook': 'ran' },
  ]);
});

test('a vendor’s action is one more row, and is recorded like a completion', async () => {
  const refund = {
    effect: 'action',
    resource: 'refund',
    method: 'POST',
    path: '/orders/{id}/refund',
    tool: 'refund',
    body: 'refund',
  };
  const replies = [new Response(null, { status: 500 }), Response.json({ ucp: {}, refunded: 5 })];
  const { ucp, requests } = spy({ operations: { refund } }, () => replies.shift());
  expect((await ucp.refund('ord_1', { amount: 5 })).kind).toBe('unknown');
  expect((await ucp.refund('ord_1', { amount: 6 })).kind).toBe('conflict');
  expect(await ucp.refund('ord_1', { amount: 5 })).toMatchObject({
    kind: 'success',
    resource: { refunded: 5 },
  });
  expect(requests[1]['idempotency-key']).toBe(requests[0]['idempotency-key']);
});

test('a vendor’s action is sent after the order, and only once for an intent', async () => {
  const row = { effect: 'action', resource: 'checkout', method: 'POST', tool: 'refund' };
  const operations = {
    refund: { ...row, path: '/checkout-sessions/{id}/refund' },
    payout: { ...row, path: '/payout' },
  };
  const { ucp, requests } = spy({ operations }, () =>
    Response.json({ ucp: {}, id: 'a', status: 'completed' }),
  );
  await ucp.completeCheckout('a', {});
  for (const intent of [undefined, undefined, 'first', 'first']) await ucp.refund('a', { intent });
  expect(requests.filter(({ url }) => url.endsWith('refund'))).toHaveLength(3);
  await expect(ucp.payout()).rejects.toThrow(/intent must be given/);
});

test('a changed body does not make an intent’s action happen again', async () => {
  const payout = {
    effect: 'action',
    resource: 'payout',
    method: 'POST',
    path: '/payout',
    tool: 'payout',
    body: 'payout',
  };
  const { ucp, requests } = spy({ operations: { payout } }, () => Response.json({ ucp: {} }));
  const told = [];
  for (const at of [1, 1, 2]) {
    const { kind, repeat, earlierPayload } = await ucp.payout({ amount: 5, at }, { intent: 'May' });
    told.push([kind, repeat, earlierPayload]);
  }
  expect(told).toEqual([
    ['success', undefined, undefined],
    ['success', true, undefined],
    ['success', true, true],
  ]);
  expect(requests).toHaveLength(1);
});

test('waitUntil gets a promise that outlasts the write, before anything is sent', async () => {
  const { tab, id, business } = await openShop();
  const illegal = () => {
    throw new TypeError('Illegal invocation');
  };
  await expect(tab({ waitUntil: illegal }).completeCheckout(id, testPayment())).rejects.toThrow(
    'Illegal',
  );
  expect(business.requests).toEqual([]);
  let kept;
  tab().completeCheckout(id, testPayment(), {
    waitUntil: (promise) => {
      kept = promise;
    },
  });
  await kept;
  expect(business.ledger).toHaveLength(1);
});

describe('a programming error is named, and nothing is sent', () => {
  test.each([
    [{ store: undefined }, /store must be/],
    [{ endpoint: 'http://shop.example' }, /endpoint must be an absolute HTTPS URL/],
    [{ endpoint: 'https://user:hunter2@shop.example' }, /^(?!.*hunter2).*endpoint must be/],
    [{ profile: 'ucp.json' }, /profile must be/],
    [{ policy: { maxAttempts: 0 } }, /policy.maxAttempts must be a number from 1/],
    [{ policy: { deadlineMs: Number.NaN } }, /policy.deadlineMs/],
    [{ policy: { timeout: 5 } }, /unknown option policy.timeout/],
    [{ retries: 3 }, /unknown option retries/],
    [{ keyFormat: 'ulid' }, /keyFormat must be .*"uuid"/],
    [{ transport: 'mcp' }, /transport must be a transport, such as mcp\(\)/],
    [{ headers: { 'Idempotency-Key': 'mine' } }, /headers must be/],
    [{ operations: { getCart: {} } }, /operations.getCart must be renamed/],
    [{ operations: { x: { effect: 'write' } } }, /effect must be/],
  ])('%j', (options, message) => expect(() => spy(options)).toThrow(message));

  const cycle = {};
  cycle.self = cycle;
  test.each([
    [['', {}], /id must be/],
    [['..', {}], /id must be/],
    [['\ud800', {}], /id must be/],
    [[undefined, {}], /id must be/],
    [['a'], /body is not plain JSON/],
    [['a', { payment: { amount: Number.NaN } }], /body.payment.amount is not/],
    [['a', { lines: [1n] }], /body.lines.0 is not/],
    [['a', { payment: new Map() }], /body.payment is not/],
    [['a', { payment: Promise.resolve() }], /body.payment is not/],
    [['a', cycle], /body.self.self/],
    [['a', {}, { signal: true }], /signal must be/],
    [['a', {}, { supersede: true }], /supersede must be/],
  ])('completeCheckout, case %#', async (args, message) => {
    const { ucp, requests } = spy();
    await expect(ucp.completeCheckout(...args)).rejects.toThrow(message);
    expect(requests).toEqual([]);
  });
});

describe('events', () => {
  test('onEvent hears the trace, and a listener that throws, rejects or edits changes nothing', async () => {
    const heard = [];
    const { tab, id, business } = await openShop();
    business.script({ when: 'after', reply: 502 });
    const onEvent = (event) => {
      heard.push({ ...event });
      event.type = 'edited';
      if (heard.length % 2) throw new Error('listener');
      return Promise.reject(new Error('listener'));
    };
    const { trace } = await tab({ onEvent }).completeCheckout(id, testPayment());
    expect(heard).toEqual(trace);
    expect(trace).toMatchObject([
      { type: 'start' },
      { type: 'store', reason: 'lock', ok: true },
      { type: 'store', reason: 'before_send', record: 'doubt' },
      { type: 'send', attempt: 1, requestId: business.requests[0].requestId },
      { type: 'reply', reason: 'lost', status: 502, layer: 'transport' },
      { type: 'read', reason: 'in_doubt' },
      { type: 'reply', status: 200, stateAfter: 'completed' },
      { type: 'store', reason: 'save', record: 'done' },
      { type: 'decision', kind: 'success', decision: 'success' },
    ]);
  });

  test.each(['rest', 'mcp'])(
    'no marker reaches an event or a record over %s',
    async (transport) => {
      const seen = [];
      const { tab, store, business } = await openShop({ transport });
      const lock = async (name) => {
        const held = await store.lock(name);
        return {
          ...held,
          write: (value, retention) => seen.push([name, value]) && held.write(value, retention),
        };
      };
      const ucp = tab({
        endpoint: `${via(business, transport).endpoint}?api_key=MARKER`,
        store: { ...store, lock },
        headers: { 'x-api-key': 'MARKER' },
        auth: () => ({ authorization: 'Bearer MARKER' }),
        onEvent: (event) => seen.push(event),
      });
      const { id } = await ucp.createCheckout(
        { ...BASKET, buyer: { email: 'MARKER@example.com' } },
        { intent: 'MARKER' },
      );
      const says = (status, body, headers) => ({ reply: { status, body, headers } });
      business.script(
        says(401, 'MARKER', { 'www-authenticate': 'Bearer error="MARKER"' }),
        says(500, {
          code: 'MARKER was here',
          content: 'MARKER',
          continue_url: 'https://shop.example/MARKER',
        }),
        says(402, errorReply('card_4242424242424242', 'recoverable')),
        says(400, { error: 'MARKER' }),
        { reply: 'reset' },
      );
      const pay = (token, options) =>
        ucp.completeCheckout(id, testPayment(`MARKER_${token}`), options);
      const kinds = [
        await pay(1),
        await pay(2),
        await pay(3, { policy: { maxAttempts: 1 } }),
        await pay(4),
        await pay(3),
      ].map(({ kind }) => kind);
      expect(kinds).toEqual(['needs_correction', 'rejected', 'unknown', 'conflict', 'success']);
      expect(JSON.stringify(seen)).not.toMatch(/marker|4242424242/i);
      for (const { key } of business.requests.filter((request) => request.key)) {
        expect(JSON.stringify(seen.filter(({ type }) => type))).not.toContain(key);
      }
    },
  );

  test('one payload hashes differently under each key', async () => {
    const { ucp, id } = await openShop();
    const hash = async () =>
      (await ucp.completeCheckout(id, testPayment('decline'))).trace.find(
        ({ type }) => type === 'send',
      ).payloadHash;
    expect(await hash()).not.toBe(await hash());
  });
});

test('a ky hook cannot replace the idempotency key', async () => {
  const { tab, id, business, keys, sent } = await openShop();
  const beforeRequest = [
    ({ request }) => request.headers.set('idempotency-key', crypto.randomUUID()),
  ];
  business.script({ reply: 500 });
  await tab({ ky: ky.create({ hooks: { beforeRequest } }) }).completeCheckout(id, testPayment());
  expect([sent().length, keys().length]).toEqual([2, 1]);
});

test('a reply that comes a byte at a time keeps its characters, and loses its BOM', async () => {
  const cart = { id: 'a', note: 'é花😀' };
  const start = (stream) => {
    for (const byte of new TextEncoder().encode(`\uFEFF${JSON.stringify(cart)}`))
      stream.enqueue(Uint8Array.of(byte));
    stream.close();
  };
  const { ucp } = spy({}, () => new Response(new ReadableStream({ start })));
  expect((await ucp.getCart('a')).resource).toEqual(cart);
});
