import { classify } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { expect, test } from 'vitest';
import { checkout, errorReply } from '../support/shop.js';

const error = (code, severity) => ({
  messages: [{ type: 'error', code, content: 'No.', severity }],
});

// biome-ignore format: a table reads best with one row a line
test.each([
  ['answered needs_correction payment_failed',    403, { detail: 'Payment Failed: Fraud Detected' }],
  ['answered needs_correction card_declined',     400, { error: { code: 'CARD_DECLINED', message: 'No' } }],
  ['answered needs_correction out_of_stock',      409, { error: 'OUT_OF_STOCK' }],
  ['conflict needs_correction price_changed',     409, { detail: error('price_changed', 'recoverable') }],
  ['answered needs_buyer age_check',              403, error('age_check', 'requires_buyer_input')],
  ['answered needs_buyer undefined',              200, checkout('requires_escalation')],
  ['answered needs_correction undefined',         200, checkout('ready_for_complete')],
  ['answered unrecoverable canceled',             200, checkout('canceled')],
  ['answered success undefined',                  200, checkout('completed', error('late', 'unrecoverable'))],
  ['accepted pending undefined',                  202, checkout('complete_in_progress')],
  ['gone unrecoverable not_found',                410, ''],
  ['gone unrecoverable not_found',                200, errorReply('not_found', 'unrecoverable')],
  ['refused incompatible version_unsupported',    200, errorReply('version_unsupported', 'unrecoverable')],
  ['refused rejected version_unsupported',        422, errorReply('version_unsupported', 'unrecoverable')],
  ['refused rejected signature_invalid',          401, { code: 'signature_invalid' }],
  ['refused rejected idempotency_key_missing',    400, { code: 'idempotency_key_missing' }],
  ['refused needs_auth forbidden',                403, error('forbidden', 'unrecoverable')],
  ['unauthorized needs_auth identity_required',   401, error('identity_required', 'requires_buyer_review')],
  ['conflict conflict idempotency_key_reused',    422, error('idempotency_key_reused', 'recoverable')],
  ['conflict conflict payment_pending',           409, { code: 'payment_pending' }],
  ['conflict conflict idempotency_conflict',      200, checkout('ready_for_complete', error('idempotency_conflict'))],
  ['conflict conflict request_in_progress',       422, { error: 'request_in_progress' }],
  ['conflict conflict request_in_progress',       422, { errors: [{ code: 'request_in_progress' }] }],
  ['conflict conflict idempotency_key_in_use',    422, { errors: [{ code: 'idempotency_key_in_use' }] }],
  ['answered needs_correction card_declined',     422, { errors: [{ code: 'card_declined', message: 'No' }] }],
  ['refused incompatible capabilities_incompatible', 400, { error: 'capabilities_incompatible' }],
  ['refused needs_correction invalid_request',    400, error('invalid_request', 'recoverable')],
  ['conflict conflict invalid_idempotent_request', 409, { code: 'invalid_idempotent_request' }],
  ['conflict conflict payment_in_progress',       422, { code: 'payment_in_progress', detail: {} }],
  ['conflict conflict request_in_progress',       200, errorReply('request_in_progress', 'recoverable')],
  ['lost unknown request_in_progress',            503, { code: 'request_in_progress', content: 'Wait' }],
  ['throttled unavailable slow_down',             429, error('slow_down', 'recoverable')],
  ['failed unknown payment_failed',               500, error('payment_failed', 'recoverable')],
  ['failed unknown busy',                         503, { code: 'busy', content: 'Later' }],
  ['lost unknown http_503',                       503, { message: 'Service Unavailable' }],
  ['lost unknown http_408',                       408, ''],
  ['lost unknown unreadable_reply',               204, ''],
  ['lost unknown unreadable_reply',               200, checkout('paid')],
  ['lost unknown unreadable_reply',               200, { status: 'completed' }],
  ['lost unknown wrong_id',                       200, checkout('incomplete', { id: 'chk_2', ...error('payment_failed') })],
  ['unusable unknown redirect',                   0,   ''],
])('a completion is "%s" on a %i with %j', (expected, status, body) => {
  const { meaning, kind, code } = classify({ status, body }, { id: 'chk_1' });
  expect(`${meaning} ${kind} ${code}`).toBe(expected);
});

// biome-ignore format: a table reads best with one row a line
test.each([
  ['rejected',      'getCheckout',    302, ''],
  ['unavailable',   'getCheckout',    200, '<html>'],
  ['success',       'getCheckout',    200, checkout('canceled')],
  ['rejected',      'createCheckout', 404, '404 Not Found'],
  ['unrecoverable', 'getProduct',     404, ''],
  ['unavailable',   'searchCatalog',  200, { ucp: {} }],
  ['success',       'searchCatalog',  200, { ucp: {}, products: null }],
  ['success',       'lookupCatalog',  200, { ucp: {}, products: [], messages: [{ type: 'info', code: 'not_found' }] }],
  ['unrecoverable', 'cancelCheckout', 200, checkout('completed')],
  ['needs_correction', 'updateCheckout', 200, checkout('complete_in_progress', error('frozen', 'recoverable'))],
  ['pending',       'cancelCheckout', 200, checkout('complete_in_progress')],
  ['success',       'cancelCart',     200, { id: 'cart_1', ...error('out_of_stock') }],
])('the kind is %s for %s on a %i with %j', (kind, operation, status, body) => {
  expect(classify({ status, body }, { operation }).kind).toBe(kind);
});

// biome-ignore format: a table reads best with one row a line
test.each([
  ['throttled', 200, { error: { code: -32004 } }],
  ['failed',    200, { error: { code: -32000, data: { retry_after: 2 } } }],
  ['lost',      200, { error: { code: -32000, message: 'Server error' } }],
  ['lost',      200, { error: { code: -32000, data: { code: 'database_down' } } }],
  ['conflict',  200, { error: { code: -32000, data: { code: 'idempotency_conflict' } } }],
  ['refused',   200, { error: { code: -32000, data: { code: 'signature_invalid' } } }],
  ['lost',      503, { error: { code: 503, message: 'upstream request timeout' } }],
  ['lost',      200, { error: { code: -32001, message: 'Request timed out' } }],
  ['lost',      200, { error: { code: -32000, data: { code: 'payment_gateway_error' } } }],
  ['lost',      200, { result: { isError: true, content: [{ type: 'text', text: '{"error":"payment_failed"}' }] } }],
  ['answered',  200, `data: ${JSON.stringify({ result: { structuredContent: checkout('completed') } })}`],
  ['lost',      502, { error: { code: -32602 } }],
  ['refused',   404, { error: { code: -32601 } }],
  ['refused',   200, { result: { isError: true, content: [{ type: 'text', text: 'MCP error -32602: Input validation error: x' }] } }],
  ['lost',      200, { result: { isError: true, content: [{ type: 'text', text: 'MCP error -32602: Output validation error: x' }] } }],
  ['answered',  200, { result: { isError: true, structuredContent: errorReply('payment_failed', 'recoverable') } }],
  ['lost',      200, checkout('completed')],
])('over MCP it is %s on a %i with %j', (meaning, status, body) => {
  expect(classify({ status, body }, { transport: mcp() }).meaning).toBe(meaning);
});

// biome-ignore format: a table reads best with one row a line
test.each([
  ['2', 2000], ['2.0', 2000], ['0.25', 250], ['0', 0], ['3, 5', 5000],
  ['Fri, 01 Jan 2027 00:01:00 GMT', 60_000], ['Friday, 01-Jan-27 00:01:00 GMT', 60_000], ['Fri Jan  1 00:01:00 2027', 60_000],
  ['2027-01-01T00:01:00Z', 60_000], ['Thu, 31 Dec 2026 00:00:00 GMT', 0], ['9'.repeat(400), 365 * 86_400_000],
  ['1798761660', 60_000], ['1000000000', 365 * 86_400_000],
  ['', undefined], ['-5', undefined], ['soon', undefined], ['in 5', undefined],
])('Retry-After: %s', (value, ms) => {
  const headers = { 'retry-after': value, date: 'Fri, 01 Jan 2027 00:00:00 GMT' };
  expect(classify({ status: 429, headers }, { now: 0 }).retryAfterMs).toBe(ms);
});

test('the Bearer challenge is picked from several', () => {
  const header =
    'Basic realm="a, b", Negotiate abc==, BEARER Error=insufficient_scope, scope="x y", realm="say \\"hi\\""';
  expect(classify({ status: 403, headers: { 'www-authenticate': header } }).challenge).toEqual({
    scheme: 'bearer',
    scopes: ['x', 'y'],
    params: { error: 'insufficient_scope', scope: 'x y', realm: 'say "hi"' },
  });
});

test.each([
  ['https://shop.example/c', true],
  ['http://localhost:3000/c', true],
  ['http://shop.example/c', false],
  ['http://127.0.0.1.evil.example/c', false],
  ['https://shop.example@evil.example/c', false],
  ['data:text/html,hi', false],
  ['/c', false],
])('the handoff link %s is kept: %s', (url, kept) => {
  const verdict = classify({
    status: 200,
    body: checkout('requires_escalation', { continue_url: url }),
  });
  expect(verdict.continueUrl).toBe(kept ? url : undefined);
  expect(verdict.resource.continue_url).toBe(url);
});

test('a list of validation errors keeps its first message', () => {
  const body = { detail: [{ type: 'missing', loc: ['body', 'currency'], msg: 'Field required' }] };
  expect(classify({ status: 422, body }, { operation: 'createCheckout' })).toMatchObject({
    kind: 'rejected',
    messages: [{ content: 'Field required' }],
  });
});
