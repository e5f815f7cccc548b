import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import cases from '../fixtures/replies.json';
import { BASKET, checkout, PROFILE } from '../support/shop.js';
import { virtualTime } from '../support/virtual-time.js';

const mapFields = (value, change) => {
  if (Array.isArray(value)) return value.map((item) => mapFields(item, change));
  if (typeof value !== 'object' || value === null) return value;
  return change(
    Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, mapFields(item, change)]),
    ),
  );
};
const asJson = (change) => (body) =>
  typeof body === 'string' ? body : JSON.stringify(mapFields(body, change));
const plain = asJson((object) => object);

// Each case stands for a kind of reply, so it must hold in every spelling.
const spellings = {
  'as written': plain,
  'with a BOM and CRLF': (body) =>
    `\uFEFF${(typeof body === 'string' ? body : JSON.stringify(body, null, 1)).replaceAll('\n', '\r\n')}`,
  'in upper case': asJson((object) => {
    for (const name of ['code', 'severity', 'status', 'type']) {
      if (typeof object[name] === 'string') object[name] = object[name].toUpperCase();
    }
    return object;
  }),
  'with nulls for absent fields': asJson((object) =>
    object.ucp || object.code || object.detail || object.jsonrpc
      ? {
          messages: null,
          continue_url: null,
          actions: null,
          expires_at: null,
          path: null,
          error: null,
          order: null,
          ...object,
        }
      : object,
  ),
  'with message for content': asJson(({ content, ...rest }) =>
    typeof content === 'string' ? { ...rest, message: content } : { ...rest, content },
  ),
};

describe.each(Object.entries(spellings))('%s', (_, spell) => {
  test.each(cases.map((item) => [item.transport ?? 'rest', item.name, item]))(
    '%s: %s',
    async (transport, _name, item) => {
      const { reply, read = checkout('ready_for_complete'), call, expect: expected } = item;
      const runtime = virtualTime();
      const writes = [];
      const fetch = async (request) => {
        const text = await request.text();
        const id = transport === 'mcp' && JSON.parse(text).id;
        const key = request.headers.get('idempotency-key');
        if (!key)
          return Response.json(
            id ? { jsonrpc: '2.0', id, result: { structuredContent: read } } : read,
          );
        writes.push(`${key} ${text}`);
        return new Response(
          reply.body === undefined ? null : spell(reply.body).replaceAll('$ID', id),
          reply,
        );
      };
      const ucp = createClient({
        endpoint: 'https://shop.example/ucp',
        profile: PROFILE,
        store: memoryStore({ runtime }),
        transport: transport === 'mcp' ? mcp() : undefined,
        fetch,
        runtime,
      });

      const outcome = await (call
        ? ucp[call](BASKET)
        : ucp.completeCheckout('chk_1', testPayment()));

      expect(outcome.kind).toBe(expected.kind);
      if (expected.code) expect(outcome.code).toBe(expected.code);
      if ('continueUrl' in expected) expect(outcome.continueUrl ?? null).toBe(expected.continueUrl);
      if (expected.retryAt) expect(outcome.retryAt).toBeGreaterThan(runtime.now() + 60_000);
      if (expected.writes !== 'any')
        expect(writes.length > 1 ? 'several' : 'one').toBe(expected.writes);
      expect(new Set(writes).size).toBe(1);
      expect(JSON.parse(JSON.stringify(outcome))).toStrictEqual(outcome);
    },
  );
});
