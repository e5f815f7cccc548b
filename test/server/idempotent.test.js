import { memoryStore } from 'ucp-retry';
import { kvStore } from 'ucp-retry/kv';
import { idempotent } from 'ucp-retry/server';
import { expect, test } from 'vitest';
import { mapKv } from '../support/strict-kv.js';
import { virtualTime } from '../support/virtual-time.js';

const KEY = '550e8400-e29b-41d4-a716-446655440000';
const HOUR = 3_600_000;

function guarded(handler = () => new Response('done'), options) {
  const runtime = virtualTime();
  const stores = { ann: memoryStore({ runtime }), bob: memoryStore({ runtime }) };
  const runs = [];
  const guard = idempotent(
    async (request) => {
      runs.push(await request.text());
      return handler(runs.length, runtime);
    },
    {
      store: (request) => stores[request.headers.get('caller')],
      onError: () => {},
      runtime,
      ...options,
    },
  );
  const send = (
    {
      path = '/pay',
      method = 'POST',
      body = '{"a":1}',
      key = KEY,
      caller = 'ann',
      accept = '*/*',
    } = {},
    ...rest
  ) =>
    guard(
      new Request(`https://shop.example${path}`, {
        method,
        body,
        headers: { caller, accept, ...(key && { 'idempotency-key': key }) },
      }),
      ...rest,
    );
  const status = async (request) => (await send(request)).status;
  return { send, status, runs, runtime, stores };
}

test('a duplicate gets the first response byte for byte, without cookies', async () => {
  const bytes = Uint8Array.from({ length: 70_000 }, (_, index) => index % 256);
  const { send, runs } = guarded(
    () =>
      new Response(bytes, { status: 201, headers: { 'x-order': '1', 'set-cookie': 'session=1' } }),
  );
  const [first, second] = [await send(), await send({ key: `"${KEY}"` })];
  expect([second.status, second.headers.get('x-order'), second.headers.get('set-cookie')]).toEqual([
    201,
    '1',
    null,
  ]);
  for (const response of [first, second])
    expect(new Uint8Array(await response.arrayBuffer()).join()).toBe(bytes.join());
  expect(runs).toEqual(['{"a":1}']);
});

test('an empty response and an error are replayed too', async () => {
  for (const code of [204, 402, 500]) {
    const { status, runs } = guarded(() => new Response(null, { status: code }));
    expect([await status(), await status(), runs.length]).toEqual([code, code, 1]);
  }
});

test('a key is scoped by caller, method and path, and bound to the raw body and the query', async () => {
  const { status, runs } = guarded();
  for (const request of [{}, { caller: 'bob' }, { method: 'PUT' }, { path: '/other' }])
    expect(await status(request)).toBe(200);
  expect([
    await status({ body: '{"a": 1}' }),
    await status({ path: '/pay?twice' }),
    runs.length,
  ]).toEqual([409, 409, 4]);
});

test('a missing or weak key is 400, a large body 413, and reads need no key', async () => {
  const { status, runs } = guarded();
  for (const key of ['', 'order-1', '00000000-0000-0000-0000-000000000000', KEY.repeat(8)])
    expect(await status({ key })).toBe(400);
  expect([await status({ body: 'x'.repeat((1 << 20) + 1) }), runs.length]).toEqual([413, 0]);
  expect([
    await status({ key: '', method: 'GET', body: null }),
    await status({ key: '', path: '/ucp/catalog/search' }),
  ]).toEqual([200, 200]);
});

test('a response is kept for 48 hours, and never under 24', async () => {
  const { send, runs, runtime } = guarded();
  const counts = [];
  for (const ms of [0, 48 * HOUR - 1, 1]) {
    runtime.jump(ms);
    await send();
    counts.push(runs.length);
  }
  expect(counts).toEqual([1, 1, 2]);
  expect(() => guarded(undefined, { keepMs: 23 * HOUR })).toThrow(
    /keepMs must be at least 24 hours/,
  );
});

test('a duplicate waits briefly for the first, and then gets 503 with Retry-After', async () => {
  for (const [ms, expected] of [
    [1000, [200, null]],
    [30_000, [503, '1']],
  ]) {
    const { send, runs, runtime } = guarded((_, time) =>
      time.sleep(ms).then(() => new Response('done')),
    );
    const first = send();
    await runtime.sleep(1);
    const second = await send();
    expect([second.status, second.headers.get('retry-after')]).toEqual(expected);
    expect([(await first).status, runs.length]).toEqual([200, 1]);
  }
});

test('a handler that threw, or whose response is too large to keep, never runs again', async () => {
  const crashed = guarded(() => Promise.reject(new Error('midway')));
  expect([await crashed.status(), await crashed.status(), crashed.runs.length]).toEqual([
    500, 500, 1,
  ]);
  const large = guarded(() => new Response('x'.repeat(100)), { maxBodyBytes: 50 });
  expect([
    (await (await large.send()).text()).length,
    await large.status(),
    large.runs.length,
  ]).toEqual([100, 500, 1]);
});

test.each([401, 429])('a %i frees the key', async (code) => {
  const { status } = guarded((run) => new Response(null, { status: run > 1 ? 200 : code }));
  expect([await status(), await status({ body: 'other' })]).toEqual([code, 200]);
});

const rpcError = (code) => ({ jsonrpc: '2.0', id: 1, error: { code: -32000, data: { code } } });
const MCP = 'application/json, text/event-stream';

test.each([
  ['a missing scope', 2, { messages: [{ type: 'error', code: 'INSUFFICIENT_SCOPE' }] }],
  ['a challenge for a scope', 2, {}, { 'www-authenticate': 'Bearer scope="pay"' }],
  ['a missing scope over MCP', 2, rpcError('insufficient_scope'), {}, MCP],
  ['a decline', 1, { code: 'payment_failed' }],
  ['a decline over MCP', 1, rpcError('payment_failed'), {}, MCP],
  [
    'a decline and a missing identity',
    1,
    { messages: [{ code: 'payment_failed' }, { code: 'identity_required' }] },
  ],
  ['no stated reason', 1, {}],
])('after a 403 for %s, two requests run the handler %i times', async (_, times, ...reply) => {
  const [body, headers, accept] = reply;
  const { send, runs } = guarded(() => Response.json(body, { status: 403, headers }));
  for (const _ of [1, 2]) await send({ accept });
  expect(runs).toHaveLength(times);
});

test('a caller who is not known gets the response that `store` returns, and keeps the key', async () => {
  const store = memoryStore();
  const { status, runs } = guarded(undefined, {
    store: ({ headers }) =>
      headers.get('caller') === 'ann' ? store : new Response(null, { status: 401 }),
  });
  expect([await status({ caller: 'expired' }), runs.length]).toEqual([401, 0]);
  expect([await status(), runs.length]).toEqual([200, 1]);
});

test('a handler that passes the request on does not follow more redirects than it would have', async () => {
  const guard = idempotent(({ redirect }) => new Response(redirect), {
    store: () => memoryStore(),
  });
  const init = { method: 'POST', headers: { 'idempotency-key': KEY }, redirect: 'manual' };
  const response = await guard(new Request('https://shop.example/pay', init));
  expect(await response.text()).toBe('manual');
});

test.each([
  [-32004, 2],
  [-32603, 1],
])('after MCP’s error %i in a 200, two requests run the handler %i times', async (code, times) => {
  const { send, runs } = guarded(() => Response.json({ jsonrpc: '2.0', id: 1, error: { code } }));
  for (const _ of [1, 2]) await send({ accept: MCP });
  expect(runs).toHaveLength(times);
});

test.each(['lock', 'read', 'write'])(
  'a store that fails or hangs in %s gives 503, is reported, and the handler has not run',
  async (method) => {
    for (const broken of [() => Promise.reject(new Error('full')), () => new Promise(() => {})]) {
      const errors = [];
      const { status, runs, stores } = guarded(undefined, {
        onError: (error) => errors.push(error),
      });
      const store = stores.ann;
      const lock = async (name) => ({ ...(await store.lock(name)), write: broken });
      stores.ann = { ...store, ...(method === 'write' ? { lock } : { [method]: broken }) };
      expect([await status(), runs.length]).toEqual([503, 0]);
      expect(`${errors[0]}`).toMatch(/full|did not answer in time/);
      stores.ann = store;
      expect(await status()).toBe(200);
    }
  },
);

test('a store that cannot be had gives 503, and its error is reported', async () => {
  const errors = [];
  const { status } = guarded(undefined, {
    store: () => Promise.reject('no binding'),
    onError: (error) => errors.push(error),
  });
  expect([await status(), errors]).toEqual([503, ['no binding']]);
});

test('KV is refused, with the reason', async () => {
  const { send, runs } = guarded(undefined, {
    store: () => kvStore(mapKv(), { secret: 's'.repeat(32), scope: 'a' }),
  });
  await expect(send()).rejects.toThrow(/real exclusion.*KV has no lock/);
  expect(runs).toEqual([]);
});

test('a Worker’s context keeps the handler alive', async () => {
  const { send, runs } = guarded();
  const context = {
    waitUntil(work) {
      this.work = work;
    },
  };
  send({}, {}, context);
  await context.work;
  expect(runs).toHaveLength(1);
});
