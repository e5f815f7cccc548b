// Checks against UCP's schemas and recorded replies, which are kept outside the repository.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { classify, createClient, discover, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { operations } from '../../src/protocol/operations.ts';
import { BASKET, PROFILE, via } from '../support/shop.js';

const REFERENCE = process.env.UCP_REFERENCE ?? '../shared';
const load = (path) => JSON.parse(readFileSync(join(REFERENCE, path), 'utf8'));
const openApi = load('ucp-schemas/services/shopping/rest.openapi.json');
const openRpc = load('ucp-schemas/services/shopping/mcp.openrpc.json');

/** The schemas describe replies. `ucp_request` says how each field differs in a request. */
function forRequest(node, effect) {
  if (Array.isArray(node)) return node.map((item) => forRequest(item, effect));
  if (typeof node !== 'object' || !node) return node;
  const copy = Object.fromEntries(
    Object.entries(node).map(([name, item]) => [name, forRequest(item, effect)]),
  );
  for (const [name, { ucp_request: rule }] of Object.entries(node.properties ?? {})) {
    const use = rule?.[effect] ?? rule;
    if (typeof use !== 'string') continue;
    copy.required = [
      ...(copy.required ?? []).filter((other) => other !== name),
      ...(use === 'required' ? [name] : []),
    ];
    if (use === 'omit') copy.properties[name] = false;
  }
  return copy;
}

const validators = new Map();
function expectValid(value, ref, effect) {
  if (!validators.has(effect)) {
    const ajv = addFormats(new Ajv({ strict: false }));
    for (const path of globSync('ucp-schemas/**/*.json', { cwd: REFERENCE })) {
      const document = { ...load(path), $id: path.replace('ucp-schemas', 'https://ucp.dev') };
      ajv.addSchema(effect ? forRequest(document, effect) : document, undefined, undefined, false);
    }
    validators.set(effect, ajv);
  }
  const ajv = validators.get(effect);
  const schema = typeof ref === 'string' ? { $ref: `https://ucp.dev/${ref}` } : ref;
  expect(ajv.validate(schema, value) || ajv.errorsText(), JSON.stringify(ref)).toBe(true);
}

/** Every operation, and each kind of reply that the simulated business has. */
async function tour(transport) {
  const business = simulatedBusiness();
  const exchanges = [];
  const fetch = async (request) => {
    const text = await request.clone().text();
    const response = await business.fetch(request);
    const row = operations[business.requests.at(-1).operation];
    exchanges.push({
      row,
      request,
      sent: text && JSON.parse(text),
      status: response.status,
      reply: await response.clone().json(),
    });
    return response;
  };
  const ucp = createClient({ ...via(business, transport), fetch, store: memoryStore() });
  const basketOf = (id) => ({
    line_items: [{ item: { id }, quantity: 1 }],
    buyer: { email: 'bad' },
  });
  await ucp.searchCatalog({ query: 'vase' });
  await ucp.lookupCatalog({ ids: ['vase'] });
  for (const id of ['vase', 'none']) await ucp.getProduct({ id });
  await ucp.createCart(BASKET);
  await ucp.updateCart('cart_1', BASKET);
  await ucp.cancelCart('cart_1');
  await ucp.getCart('cart_1');
  for (const id of ['sofa', 'piano', 'sold_out']) await ucp.createCheckout(basketOf(id));
  await ucp.updateCheckout('chk_1', BASKET);
  for (const token of ['decline', 'challenge'])
    await ucp.completeCheckout('chk_1', testPayment(token));
  business.endChallenge('chk_1', true);
  await ucp.getCheckout('chk_1');
  await ucp.getOrder('ord_1');
  await ucp.cancelCheckout('chk_2');
  expect(new Set(exchanges.map(({ row }) => row)).size).toBe(13);
  return exchanges;
}

describe('the schemas', () => {
  test('refuse a request and a reply that are wrong', () => {
    expect(() =>
      expectValid({ ...BASKET, status: 'completed' }, 'schemas/shopping/checkout.json', 'create'),
    ).toThrow();
    expect(() => expectValid({}, 'schemas/shopping/checkout.json', 'complete')).toThrow(
      /required property/,
    );
    expect(() => expectValid(BASKET, 'schemas/shopping/checkout.json')).toThrow();
  });

  test('accept our REST requests and the simulated business’s replies', async () => {
    for (const { row, request, sent, status, reply } of await tour('rest')) {
      const { operationId, parameters, requestBody, responses } =
        openApi.paths[row.path][row.method.toLowerCase()];
      const schemaOf = ({ content }) =>
        `services/shopping/rest.openapi.json${content['application/json'].schema.$ref}`;
      expect([operationId, !!requestBody]).toEqual([row.tool, !!sent]);
      for (const { $ref } of parameters) {
        const { name, required, schema } = openApi.components.parameters[$ref.split('/').at(-1)];
        if (required) expectValid(request.headers.get(name), schema);
      }
      if (sent) expectValid(sent, schemaOf(requestBody), row.effect);
      expect(status).toBeLessThan(300);
      expectValid(reply, schemaOf(Object.values(responses)[0]));
    }
  });

  test('accept our MCP requests and the simulated business’s replies', async () => {
    for (const { row, sent, reply } of await tour('mcp')) {
      for (const message of [sent, reply])
        expectValid(message, 'schemas/transports/mcp_tool_call.json');
      const index = openRpc.methods.findIndex(({ name }) => name === sent.params.name);
      const method = `services/shopping/mcp.openrpc.json#/methods/${index}`;
      const names = openRpc.methods[index].params.map(({ name }) => name);
      expect(Object.keys(sent.params.arguments)).toEqual(names);
      for (const [position, name] of names.entries())
        expectValid(sent.params.arguments[name], `${method}/params/${position}/schema`, row.effect);
      expectValid(reply.result.structuredContent, `${method}/result/schema`);
    }
  });

  test('accept the simulated business’s profile', async () => {
    const { fetch, origin } = simulatedBusiness();
    expectValid(
      await (await fetch(`${origin}/.well-known/ucp`)).json(),
      'schemas/profile.json#/$defs/business_schema',
    );
  });
});

describe('recorded replies', () => {
  const [discovery, ...captures] = load('captures/official-node-sample.json').filter(
    ({ response }) => response,
  );
  const BY_STATUS = {
    200: 'success',
    201: 'success',
    400: 'rejected',
    402: 'needs_correction',
    404: 'unrecoverable',
    409: 'conflict',
    422: 'rejected',
  };
  const BY_NAME = {
    'complete key on other checkout': 'unknown',
    fraud: 'needs_correction',
    'unknown route': 'rejected',
  };

  test.each(captures)('the sample server’s "$name"', ({ name, request, response }) => {
    const [, , id] = request.path.split('/');
    const path = id ? request.path.replace(id, '{id}') : request.path;
    const operation =
      Object.values(operations).find((row) => row.method === request.method && row.path === path) ??
      'createCheckout';
    const { kind, orderId, messages } = classify(response, { operation, id });
    expect(kind).toBe(BY_NAME[name] ?? BY_STATUS[response.status]);
    if (kind === 'success') expect(orderId).toBe(response.body.order_id);
    if (response.status > 299) expect(messages[0].content).not.toBe('');
  });

  test('the sample server’s January profile', async () => {
    const found = await discover('http://127.0.0.1:38300', {
      fetch: async () => Response.json(discovery.response.body),
    });
    expect(found).toMatchObject({
      version: '2026-01-11',
      endpoints: { rest: 'http://127.0.0.1:38300/' },
    });
  });

  test('the MCP SDK’s 406, tool error and demand for a handshake', async () => {
    const replies = load('captures/mcp-sdk-server.json');
    expect(replies.map((reply) => classify(reply, { transport: mcp() }).kind)).toEqual([
      'rejected',
      'unknown',
      'rejected',
    ]);
    const methods = [];
    const fetch = async (request) =>
      methods.push((await request.json()).method) && new Response(replies[2].body, replies[2]);
    await createClient({
      endpoint: 'https://shop.example',
      profile: PROFILE,
      store: memoryStore(),
      transport: mcp(),
      fetch,
    }).getCart('a');
    expect(methods).toEqual(['tools/call', 'initialize']);
  });
});
