// What a healthy call costs on a stub fetch. This file runs in Node, Chromium and workerd.
import ky from 'ky';
import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { idempotent } from 'ucp-retry/server';
import { signer } from 'ucp-retry/signing';
import { testPayment } from 'ucp-retry/testing';
import { compare, summarise } from './timing.js';

const ENDPOINT = 'https://shop.example/ucp';
const PROFILE = 'https://platform.example/ucp';
const JSON_TYPE = { headers: { 'content-type': 'application/json' } };
const payment = testPayment();
let serial = 0;
const freshId = () => `chk_${Date.now()}_${serial++}`;

function shopWith(lines) {
  const totals = [
    { type: 'subtotal', amount: 2500 },
    { type: 'total', amount: 2500 },
  ];
  const line = (_, index) => ({ item: { id: `sku_${index}` }, quantity: 1 });
  const basket = {
    line_items: Array.from({ length: lines }, line),
    buyer: { email: 'buyer@example.com' },
  };
  const priced = basket.line_items.map(({ item }, index) => ({
    id: `line_${index}`,
    item: { ...item, title: 'Bouquet of roses', price: 2500 },
    quantity: 1,
    totals,
  }));
  const rest = JSON.stringify({
    ucp: { version: '2026-08-25', status: 'success' },
    line_items: priced,
    currency: 'USD',
    totals,
    links: [],
  }).slice(1);
  const checkout = (id, completed) =>
    `{"id":"${id}","status":"${completed ? 'completed' : 'ready_for_complete'}",${rest}`;

  const fetch = async ({ url }) =>
    new Response(checkout(url.split('/')[5], url.endsWith('complete')), JSON_TYPE);
  const rpc = ({ headers }) =>
    `{"jsonrpc":"2.0","id":"${headers.get('idempotency-key') ?? headers.get('request-id')}","result":{"structuredContent":${checkout('chk_1')}}}`;
  const client = (options) =>
    createClient({ endpoint: ENDPOINT, profile: PROFILE, store: memoryStore(), fetch, ...options });
  const peer = ky.create({ fetch, retry: { methods: ['get', 'put', 'post'] } });
  // The peer sends the headers that UCP requires.
  const headers = (more) => ({
    'ucp-agent': `profile="${PROFILE}"`,
    'request-id': crypto.randomUUID(),
    ...more,
  });
  const url = `${ENDPOINT}/checkout-sessions/chk_1`;
  const succeeds = (call) => async () => {
    const { kind, code } = await call();
    if (kind !== 'success') throw new Error(`The call ended as ${kind} ${code}`);
  };
  return {
    client,
    basket,
    reply: () => new Response(checkout('chk_1'), JSON_TYPE),
    overMcp: (asEvents) =>
      client({
        transport: mcp(),
        fetch: async (request) =>
          asEvents
            ? new Response(`data: ${rpc(request)}\n\n`, {
                headers: { 'content-type': 'text/event-stream' },
              })
            : new Response(rpc(request), JSON_TYPE),
      }),
    read: (ucp) => succeeds(() => ucp.getCheckout('chk_1')),
    update: (ucp) => succeeds(() => ucp.updateCheckout('chk_1', basket)),
    complete: (makeClient) => succeeds(() => makeClient().completeCheckout(freshId(), payment)),
    kyRead: () => peer.get(url, { headers: headers() }).json(),
    kyCappedRead: () => peer.get(url, { headers: headers(), maxResponseSize: 8 << 20 }).json(),
    kyWrite: () =>
      peer
        .put(url, { json: basket, headers: headers({ 'idempotency-key': crypto.randomUUID() }) })
        .json(),
  };
}

/** `stores` maps a name to `{ make(scope), floor, updateFloor }`. A floor is the least that the store can cost. */
export async function overheadRows(stores, only = '') {
  const rows = [];
  const { privateKey } = await crypto.subtle.generateKey(
    { name: 'ECDSA', namedCurve: 'P-256' },
    false,
    ['sign'],
  );
  const sign = signer({ privateKey, keyId: 'key-1' });

  for (const lines of [1, 1000]) {
    const shop = shopWith(lines);
    const { client, read, update, complete, kyRead, kyWrite } = shop;
    const add = async (name, subject, against, baseline) => {
      if (name.includes(only))
        rows.push({ name, lines, against, ...(await compare(subject, baseline)) });
    };
    const memory = client();
    await add('read', read(memory), 'ky read', kyRead);
    await add('read, like for like', read(memory), 'ky read with a size cap', shop.kyCappedRead);
    await add('read, MCP', read(shop.overMcp()), 'ky read', kyRead);
    await add('read, MCP event stream', read(shop.overMcp(true)), 'ky read', kyRead);
    await add('update, memory', update(memory), 'ky write', kyWrite);
    await add('update, memory, MCP', update(shop.overMcp()), 'ky write', kyWrite);
    await add('update, memory, signed', update(client({ sign })), 'ky write', kyWrite);
    await add(
      'completion, memory',
      complete(() => memory),
      'ky read',
      kyRead,
    );

    for (const [name, { make, floor, updateFloor }] of Object.entries(stores)) {
      const ucp = client({ store: make(freshId()) });
      await add(`update, ${name}`, update(ucp), 'ky write', kyWrite);
      if (updateFloor) await add(`lock and read alone, ${name}`, updateFloor, 'ky write', kyWrite);
      await add(
        `completion, ${name}`,
        complete(() => ucp),
        'its floor',
        () => floor(freshId()),
      );
    }

    const body = JSON.stringify(shop.basket);
    const handler = (request) => request.text().then(shop.reply);
    const post = (handle) => async () => {
      const response = await handle(
        new Request(ENDPOINT, {
          method: 'POST',
          body,
          headers: { 'idempotency-key': crypto.randomUUID() },
        }),
      );
      if (!response.ok) throw new Error(`The guard answered ${response.status}`);
      await response.text();
    };
    // Responses are never evicted, so each request gets an empty store.
    const guard = idempotent(handler, { store: () => memoryStore() });
    await add('guard, memory', post(guard), 'bare handler', post(handler));
  }
  return rows;
}

/** A completion's cost with 10,000 stored records, against its cost with 10. */
export async function crowdedRow(name, make) {
  const { client, complete } = shopWith(1);
  const filled = async (count) => {
    const ucp = client({ store: make(freshId()) });
    for (let done = 0; done < count; done += 10)
      await Promise.all(
        Array.from(
          { length: 10 },
          complete(() => ucp),
        ),
      );
    return ucp;
  };
  // Single calls are too short for the clock, so each sample is 50 calls on a store of its own.
  const sample = async (ucp) => {
    const start = performance.now();
    for (let call = 0; call < 50; call++) await complete(() => ucp)();
    return (performance.now() - start) * 20;
  };
  const crowded = await filled(10_000);
  const pairs = [];
  for (let round = 0; round < 15; round++)
    pairs.push([await sample(crowded), await sample(await filled(10))]);
  return {
    name: `completion, ${name}, 10,000 records`,
    lines: 1,
    against: '10 records',
    ...summarise(pairs),
  };
}

/** The heap after each 20,000 of 100,000 calls, in MB. */
export async function heapOverCalls(heapUsed) {
  const { client, read, update, complete } = shopWith(1);
  const ucp = client();
  const calls = [read(ucp), update(ucp), complete(() => ucp), complete(() => ucp)];
  const sizes = [];
  for (let count = 1; count <= 100_000; count++) {
    await calls[count % 4]();
    if (count % 500 === 0) await new Promise((resolve) => setTimeout(resolve));
    if (count % 20_000 === 0) sizes.push(await heapUsed());
  }
  return sizes;
}
