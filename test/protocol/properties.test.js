import * as fc from 'fast-check';
import { classify, createClient, discover, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { readPage } from '../../src/journal/record.ts';
import { mergeEntries } from '../../src/stores/kv-merge.ts';
import frozen from '../fixtures/records-v1.json';
import { checkout, PROFILE } from '../support/shop.js';

const check = (numRuns, ...args) =>
  fc.assert(fc.asyncProperty(...args), { seed: 20_270_101, numRuns });

const FIELDS =
  'ucp id status messages code content message detail error type severity order actions expires_at continue_url result structuredContent isError data retry_after text toString __proto__'.split(
    ' ',
  );
const WORDS =
  'chk_1 error success recoverable incomplete canceled complete_in_progress payment_failed not_found text'.split(
    ' ',
  );
/** JSON with UCP's own words in the wrong places, and never the word "completed". */
const { junk } = fc.letrec((tie) => ({
  junk: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(...WORDS, null, true, -32000, 1e308),
    fc.string(),
    fc.array(tie('junk'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom(...FIELDS), tie('junk'), { maxKeys: 6 }),
  ),
}));
const headerText = fc.oneof(fc.string(), fc.stringMatching(/^[\d.,: "=\\a-zA-Z-]{0,40}$/));

/** `value` with one node, chosen by `path`, replaced. */
function damage(value, path, replacement) {
  const names = typeof value === 'object' && value ? Object.keys(value) : [];
  if (!path.length || !names.length) return replacement;
  const name = names[path[0] % names.length];
  return Object.assign(structuredClone(value), {
    [name]: damage(value[name], path.slice(1), replacement),
  });
}
const damaged = (value) =>
  fc
    .tuple(fc.array(fc.nat(), { minLength: 1, maxLength: 6 }), junk)
    .map((args) => damage(value, ...args));

test('no reply throws, and junk is never a completion’s success', () =>
  check(
    3000,
    fc.constantFrom(0, 200, 200, 201, 302, 400, 402, 403, 409, 429, 500, 503),
    junk,
    fc.boolean(),
    (status, body, overMcp) => {
      const verdict = classify(
        { status, body: JSON.stringify(body) },
        { id: 'chk_1', transport: overMcp ? mcp() : undefined },
      );
      expect(verdict.kind).not.toBe('success');
      for (const { content } of verdict.messages ?? []) expect(content).toBeTypeOf('string');
    },
  ));

test('a damaged order is a success only while its id and status are whole', () =>
  check(
    1000,
    damaged(checkout('completed', { order: { id: 'o' }, messages: [{ type: 'info' }] })),
    (body) => {
      const whole =
        body.id === 'chk_1' && body.status === 'completed' && body.ucp?.status !== 'error';
      expect(classify({ status: 200, body }, { id: 'chk_1' }).kind === 'success').toBe(whole);
    },
  ));

test('Retry-After gives a bounded delay or none, and is never rounded down', async () => {
  const delayOf = (value) =>
    classify({ status: 429, headers: { 'retry-after': value } }).retryAfterMs;
  await check(2000, headerText, (value) => {
    expect(delayOf(value) ?? 0).toBeGreaterThanOrEqual(0);
    expect(delayOf(value) ?? 0).toBeLessThanOrEqual(365 * 86_400_000);
  });
  await check(
    500,
    fc.nat(1e9),
    (ms) => void expect(delayOf((ms / 1000).toFixed(3)) - ms).toBeOneOf([0, 1]),
  );
});

test('a challenge gives back any quoted value, whatever follows it', () =>
  check(1000, headerText, (realm) => {
    const challengeIn = (header) =>
      classify({ status: 401, headers: { 'www-authenticate': header } }).challenge;
    expect(challengeIn(realm).scopes).toBeInstanceOf(Array);
    expect(
      challengeIn(`Bearer realm=${JSON.stringify(realm)}, Basic realm="other"`).params,
    ).toEqual({ realm });
  }));

test('long hostile text does not stall a pattern', () => {
  for (const unit of ['a', ' ', 'a="', '\\', '1', ':11', 'card_']) {
    const [header, text] = [unit.repeat(2000).trim(), unit.repeat(100_000)];
    const body = { code: text, error: text, continue_url: text, messages: [{ code: text }] };
    expect(
      classify({
        status: 401,
        headers: { 'www-authenticate': header, 'retry-after': header, date: header },
        body,
      }).kind,
    ).toBe('needs_auth');
    expect(classify({ status: 200, body: checkout('completed', { expires_at: text }) }).kind).toBe(
      'success',
    );
  }
});

test('an event stream gives its answer however it is cut into chunks, and whatever precedes it', () =>
  check(
    200,
    fc.array(fc.nat(60), { maxLength: 20 }),
    fc.constantFrom('\n', '\r\n'),
    junk,
    async (sizes, newline, noise) => {
      const resource = checkout('incomplete', { note: 'é😀' });
      const fetch = async (request) => {
        const answer = {
          id: JSON.parse(await request.text()).id,
          result: { structuredContent: resource },
        };
        const lines = [
          ': hello',
          '',
          `data: ${JSON.stringify({ id: 'other', result: noise })}`,
          '',
          `data:${JSON.stringify(answer)}`,
          '',
          '',
        ];
        const bytes = [...new TextEncoder().encode(lines.join(newline))];
        const chunks = [...sizes, Infinity]
          .map((size) => new Uint8Array(bytes.splice(0, size)))
          .filter(({ length }) => length);
        // The stream stays open, as a server may leave it.
        const start = (stream) => chunks.map((chunk) => stream.enqueue(chunk));
        return new Response(new ReadableStream({ start }), {
          headers: { 'content-type': 'text/event-stream' },
        });
      };
      const ucp = createClient({
        endpoint: 'https://shop.example',
        profile: PROFILE,
        store: memoryStore(),
        transport: mcp(),
        fetch,
      });
      expect((await ucp.getCheckout('chk_1')).resource).toEqual(resource);
    },
  ));

test('a damaged profile never throws, and never yields another endpoint', async () => {
  const business = simulatedBusiness();
  const profile = await (await business.fetch(`${business.origin}/.well-known/ucp`)).json();
  await check(500, damaged(profile), async (document) => {
    const found = await discover(business.origin, { fetch: async () => Response.json(document) });
    if (found.kind === 'success')
      expect(found.clientOptions).toEqual({ endpoint: business.endpoint });
    else expect(found.message).toBeTypeOf('string');
  });
});

test('a stored value of junk is unreadable, and never lets a completion out', () =>
  check(150, junk, async (value) => {
    const business = simulatedBusiness();
    const store = { ...memoryStore(), read: async () => value };
    const ucp = createClient({
      endpoint: business.endpoint,
      profile: PROFILE,
      store,
      fetch: business.fetch,
      policy: { quietMs: 0 },
    });
    expect((await ucp.completeCheckout('chk_1', testPayment())).kind).toBe('unknown');
    expect(business.requests.filter(({ key }) => key)).toEqual([]);
  }));

test('a damaged page keeps all its records or is unreadable, alone or among KV entries', () => {
  const page = frozen.indexedDb.find(([, entry]) => entry.value.records[0].state === 'doubt')[1]
    .value;
  return check(1000, damaged(page), (value) => {
    expect(readPage(value)?.records.length).toBeOneOf([undefined, value.records?.length]);
    const merged = mergeEntries([page, value], frozen.savedAt);
    expect(readPage(merged) === undefined).toBe(readPage(value) === undefined);
  });
});
