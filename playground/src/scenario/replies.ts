import type { FaultReply } from 'ucp-retry/testing';

const problem = (status: number, code: string, content: string, headers = {}): FaultReply => ({
  status,
  headers,
  body: { code, content },
});

const errorIn200 = (code: string, content: string, extra = {}): FaultReply => ({
  status: 200,
  body: {
    ucp: { version: '2026-08-25', status: 'error' },
    messages: [{ type: 'error', code, content, severity: 'unrecoverable' }],
    ...extra,
  },
});

/** What a fault can put in place of the true reply: a label for the editor, and the reply. */
export const REPLIES = {
  reset: ['Connection drops', 'reset'],
  hang: ['Silence', 'hang'],
  cut: ['Half a body, then a drop', 'cut'],
  stall: ['Half a body, then silence', 'stall'],
  html: ['A Wi-Fi login page in a 200', 'html'],
  http_401: [
    '401 Unauthorized',
    problem(401, 'identity_required', 'The token has expired.', {
      'www-authenticate': 'Bearer error="invalid_token"',
    }),
  ],
  http_403: [
    '403 Forbidden',
    problem(403, 'insufficient_scope', 'This token may not place orders.', {
      'www-authenticate':
        'Bearer error="insufficient_scope", scope="dev.ucp.shopping.checkout:manage"',
    }),
  ],
  http_404: ['404 Not Found', problem(404, 'not_found', 'There is no such checkout.')],
  http_409: ['409 Conflict', problem(409, 'idempotency_conflict', 'This key is in use.')],
  http_429: ['429 Too Many Requests', problem(429, 'rate_limited', 'Slow down.')],
  http_500: ['500 Internal Server Error', problem(500, 'internal_error', 'Something broke.')],
  http_502: ['502 Bad Gateway', 502],
  http_503: ['503 Service Unavailable', problem(503, 'unavailable', 'Back in a moment.')],
  http_504: ['504 Gateway Timeout', 504],
  invalid_profile_url: [
    '400 invalid_profile_url',
    problem(400, 'invalid_profile_url', 'The profile URL is not valid.'),
  ],
  profile_unreachable: [
    '424 profile_unreachable',
    problem(424, 'profile_unreachable', 'The profile could not be fetched.'),
  ],
  profile_malformed: [
    '422 profile_malformed',
    problem(422, 'profile_malformed', 'The profile is not valid JSON.'),
  ],
  version_unsupported: [
    '422 version_unsupported',
    problem(422, 'version_unsupported', 'This UCP version is not supported.'),
  ],
  capabilities_incompatible: [
    '200 capabilities_incompatible',
    errorIn200('capabilities_incompatible', 'We share no checkout capability.', {
      continue_url: 'https://shop.example/cart',
    }),
  ],
  out_of_stock: [
    '200 out_of_stock, unrecoverable',
    errorIn200('out_of_stock', 'Everything is sold out.'),
  ],
} satisfies Record<string, [label: string, reply: FaultReply]>;

export type ReplyName = keyof typeof REPLIES;

export const hasHeaders = (name: ReplyName): boolean => typeof REPLIES[name][1] !== 'string';

/** Whether the reply claims that nothing was applied. */
export function isRefusal(name: ReplyName): boolean {
  const reply: FaultReply = REPLIES[name][1];
  return typeof reply === 'object' && reply.status < 500 && reply.status !== 409;
}

export function replyFor(name: ReplyName, retryAfterSeconds: number): FaultReply {
  const reply: FaultReply = REPLIES[name][1];
  if (typeof reply === 'string' || !retryAfterSeconds) return reply;
  const full = typeof reply === 'number' ? { status: reply, headers: {} } : reply;
  return { ...full, headers: { ...full.headers, 'retry-after': `${retryAfterSeconds}` } };
}
