import { createClient, discover, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { simulatedBusiness } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { BASKET, PROFILE } from '../support/shop.js';
import { virtualTime } from '../support/virtual-time.js';

const ORIGIN = 'https://shop.example';
const NOW = '2026-08-25';
const OLD = '2026-04-08';
const CHECKOUT = 'dev.ucp.shopping.checkout';

const profile = ({
  version = NOW,
  endpoint = `${ORIGIN}/ucp`,
  transport = 'rest',
  ...more
} = {}) => ({
  ucp: {
    version,
    services: { 'dev.ucp.shopping': [{ version, transport, endpoint }] },
    capabilities: { [CHECKOUT]: [{ version }] },
    ...more,
  },
});

/** A stub fetch, so that no test reaches the addresses that it names. */
function site(...replies) {
  const fetched = [];
  const fetch = async (request) => {
    fetched.push(request.url);
    const reply = replies[fetched.length - 1] ?? replies.at(-1);
    return typeof reply === 'function' ? reply() : Response.json(reply);
  };
  return { fetch, fetched };
}
const found = (document, options, origin = ORIGIN) =>
  discover(origin, { fetch: site(document).fetch, ...options });

test('its result goes straight into createClient', async () => {
  const { fetch, origin, mcpEndpoint } = simulatedBusiness();
  const business = await discover(`${origin}/some/page`, { fetch });
  expect(business).toMatchObject({
    version: NOW,
    endpoints: { mcp: mcpEndpoint },
    capabilities: { [CHECKOUT]: NOW },
  });
  const ucp = createClient({
    ...business.clientOptions,
    profile: PROFILE,
    store: memoryStore(),
    fetch,
  });
  expect((await ucp.createCheckout(BASKET)).kind).toBe('success');
});

test('a business with only MCP needs the transport', async () => {
  const transport = mcp();
  expect((await found(profile({ transport: 'mcp' }), { transport })).clientOptions).toEqual({
    endpoint: `${ORIGIN}/ucp`,
    transport,
  });
  expect((await found(profile({ transport: 'mcp' }))).message).toMatch(/mcp\(\)/);
});

test('a January profile gives its REST endpoint, and a clear refusal of its MCP one', async () => {
  const january = (transport) => ({
    ucp: {
      version: '2026-01-11',
      services: { 'dev.ucp.shopping': { [transport]: { endpoint: ORIGIN } } },
      capabilities: [{ name: CHECKOUT, version: '2026-01-11' }],
    },
  });
  expect((await found(january('rest'))).endpoints).toEqual({ rest: `${ORIGIN}/` });
  expect((await found(january('mcp'), { transport: mcp() })).message).toMatch(/January 2026/);
});

test('it follows supported_versions to the latest shared one, and verifies it', async () => {
  const current = profile({
    supported_versions: { [OLD]: `${ORIGIN}/old`, '2026-01-11': `${ORIGIN}/older` },
  });
  const platform = [profile({ version: '2026-01-11' }), profile({ version: OLD })];
  const { fetch, fetched } = site(current, profile({ version: OLD, endpoint: `${ORIGIN}/v1` }));
  expect(await discover(ORIGIN, { fetch, platform })).toMatchObject({
    version: OLD,
    endpoints: { rest: `${ORIGIN}/v1` },
  });
  expect(fetched).toEqual([`${ORIGIN}/.well-known/ucp`, `${ORIGIN}/old`]);
  expect(await found(current, { platform })).toMatchObject({
    code: 'profile_malformed',
    message: expect.stringMatching(/declares/),
  });
  expect(await found(profile(), { platform })).toMatchObject({
    kind: 'incompatible',
    code: 'version_unsupported',
  });
});

test('capabilities intersect by exact version, lose orphans, and need their authority', async () => {
  const at = (version, more) => ({ version, ...more });
  const capabilities = {
    [CHECKOUT]: [at(NOW, { schema: 'https://ucp.dev/checkout.json' })],
    'com.example.grandchild': [at(NOW, { extends: 'com.example.child' })],
    'com.example.child': [at(NOW, { extends: 'dev.ucp.shopping.cart' })],
    'com.example.either': [at(NOW, { extends: ['dev.ucp.shopping.cart', CHECKOUT] })],
    'com.example.many': [at('2026-02-01'), at('2026-03-01'), at('2026-01-01')],
    'com.examplecorp.pay': [at(NOW, { schema: 'https://example.com/pay.json' })],
    'dev.ucp.shopping.cart': [at(NOW)],
  };
  const platform = profile({
    capabilities: {
      ...capabilities,
      'dev.ucp.shopping.cart': [at(OLD)],
      'com.example.many': [at('2026-01-01'), at('2026-02-01')],
    },
  });
  expect((await found(profile({ capabilities }), { platform })).capabilities).toEqual({
    [CHECKOUT]: NOW,
    'com.example.either': NOW,
    'com.example.many': '2026-02-01',
  });
  expect(await found(profile(), { platform: profile({ capabilities: {} }) })).toMatchObject({
    kind: 'incompatible',
    layer: 'negotiation',
    code: 'capabilities_incompatible',
  });
});

// biome-ignore format: a list reads best packed
test.each([
  'http://shop.example', 'https://localhost', 'https://LOCALHOST.', 'https://a.localhost', 'http://127.0.0.1', 'https://2130706433',
  'https://0x7f.1', 'https://0.0.0.0', 'https://10.1.2.3', 'https://172.31.0.1', 'https://192.168.0.1', 'https://169.254.169.254',
  'https://100.64.0.1', 'https://[::1]', 'https://[::ffff:10.0.0.1]', 'https://[fd00::1]', 'https://[fe80::1]', 'https://[64:ff9b::a00:1]',
  'https://[2002:a00:1::]', 'https://[2001::1]', 'https://intranet', 'https://db.internal', 'https://user@shop.example', 'file:///etc',
])('a public profile cannot point at %s', async (url) => {
  expect((await found(profile({ endpoint: url }))).code).toBe('profile_malformed');
  const { fetch, fetched } = site(profile({ version: '2099-01-01', supported_versions: { [NOW]: url } }));
  expect((await discover(ORIGIN, { fetch })).code).toBe('profile_malformed');
  expect(fetched).toHaveLength(1);
});

test('public addresses pass, and loopback may point at loopback', async () => {
  for (const endpoint of [
    'https://172.32.0.1',
    'https://[2606:4700::1]',
    'https://[2001:4860::1]',
    'https://10.example',
  ]) {
    expect((await found(profile({ endpoint }))).kind).toBe('success');
  }
  expect(
    (await found(profile({ endpoint: 'http://127.0.0.1:9' }), {}, 'http://localhost:8')).kind,
  ).toBe('success');
});

test.each(['http://shop.example', 'shop.example', 'https://10.0.0.1'])(
  'the origin %s is not fetched',
  async (origin) => {
    const { fetch, fetched } = site(profile());
    expect([(await discover(origin, { fetch })).code, fetched]).toEqual([
      'invalid_profile_url',
      [],
    ]);
  },
);

test.each([
  ['rejected', /HTTP 404/, () => new Response('', { status: 404 })],
  [
    'rejected',
    /redirect/,
    () => new Response('', { status: 301, headers: { location: `${ORIGIN}/b` } }),
  ],
  ['unavailable', /HTTP 503/, () => new Response('', { status: 503 })],
  ['unavailable', /network_error/, () => Promise.reject(new Error())],
  ['unavailable', /timeout/, () => new Response(new ReadableStream())],
  ['rejected', /not JSON/, () => new Response('<html>')],
  ['rejected', /ucp.version/, () => Response.json({ ucp: { version: 'draft' } })],
  ['rejected', /256 KiB/, () => Response.json(profile({ padding: 'x'.repeat(300_000) }))],
])('a transport failure is %s, and says %s', async (kind, message, reply) => {
  expect(await found(reply, { runtime: virtualTime() })).toMatchObject({
    kind,
    layer: 'transport',
    message: expect.stringMatching(message),
  });
});

test.each([
  [{ 'cache-control': 'public, MAX-AGE=600' }, 600],
  [{ 'cache-control': 'max-age=600', age: '400' }, 200],
  [{ 'cache-control': 'max-age=5' }, 60],
  [{ 'cache-control': 'no-store, max-age=600' }, 60],
  [{}, 60],
])('with %j it is cached for %i s', async (headers, seconds) => {
  const runtime = virtualTime();
  const { fetch, fetched } = site(() => Response.json(profile(), { headers }));
  const counts = [];
  for (const step of [0, seconds * 1000 - 1, 1]) {
    runtime.jump(step);
    const business = await discover(ORIGIN, { fetch, runtime });
    expect(business.profile).toEqual(profile());
    business.profile.ucp = 'edited';
    counts.push(fetched.length);
  }
  expect(counts).toEqual([1, 1, 2]);
});

test.each([null, ''])('a binding whose endpoint is %j is left out', async (endpoint) => {
  const document = profile();
  document.ucp.services['dev.ucp.shopping'].push({ transport: 'mcp', endpoint });
  expect((await found(document)).endpoints).toEqual({ rest: `${ORIGIN}/ucp` });
});
