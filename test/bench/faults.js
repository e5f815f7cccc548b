// Time to a true answer, beside a tuned ky, over loopback sockets and with default settings.
import { setTimeout as sleep } from 'node:timers/promises';
import ky from 'ky';
import { createClient, memoryStore } from 'ucp-retry';
import { testPayment } from 'ucp-retry/testing';
import { serveBusiness } from '../support/serve.js';

const after = (reply) => ({ when: 'after', reply });
const askedToWait = (status) => [{ reply: { status, headers: { 'retry-after': '1' } } }];

const LOST_REPLIES = {
  reset: [after('reset')],
  hang: [after('hang')],
  'stalled body': [after('stall')],
  'cut body': [after('cut')],
  'HTTP 502': [after(502)],
  'hang, two failed reads': [after('hang'), { on: 'getCheckout', reply: 502, times: 2 }],
};
const OTHERS = {
  'no fault': [],
  'reset during the charge': [{ when: 'during', reply: 'reset' }],
  'lost request: reset': [{ reply: 'reset' }],
  'lost request: hang': [{ reply: 'hang' }],
  'lost decline': [after('reset')],
  'HTTP 500 before the charge': [{ reply: 500 }],
  'HTTP 429, Retry-After: 1': askedToWait(429),
  'gateway 503, Retry-After: 1': askedToWait(503),
};

const tunedKy = ky.create({
  timeout: 10_000,
  retry: {
    limit: 10,
    methods: ['post'],
    statusCodes: [408, 409, 429, 500, 502, 503, 504],
    retryOnTimeout: true,
    backoffLimit: 1000,
  },
  // Reading the body in here lets ky's timeout and retries cover a stalled or cut one.
  async fetch(request) {
    const response = await fetch(request);
    return new Response(await response.arrayBuffer(), response);
  },
});

const clientOf = ({ endpoint }) =>
  createClient({ endpoint, profile: 'https://platform.example/ucp', store: memoryStore() });

/** Each resolves to whether the order was placed, or to `undefined` if it cannot say. */
const PAYERS = {
  ours: async (business, id, body) =>
    ({ success: true, needs_correction: false })[
      (await clientOf(business).completeCheckout(id, body)).kind
    ],
  ky: ({ endpoint }, id, json) =>
    tunedKy
      .post(`${endpoint}/checkout-sessions/${id}/complete`, {
        json,
        headers: { 'idempotency-key': crypto.randomUUID() },
      })
      .json()
      .then(
        ({ status }) => status === 'completed',
        () => {},
      ),
};

async function trial(payer, name, faults, temper, chargeMs) {
  const business = await serveBusiness({ temper, chargeMs });
  const { id } = await clientOf(business).createCheckout({
    line_items: [{ item: { id: 'roses' }, quantity: 1 }],
  });
  business.script(...faults);
  const start = performance.now();
  const placed = await PAYERS[payer](
    business,
    id,
    testPayment(name === 'lost decline' ? 'decline' : 'approve'),
  );
  const ms = performance.now() - start;
  await sleep(chargeMs + 200);
  business.close();
  const charges = business.ledger.length;
  return {
    payer,
    name,
    ms,
    requests: business.requests.length - 1,
    duplicate: charges > 1,
    undecided: placed !== charges > 0,
  };
}

export async function faultTable() {
  const trials = [];
  for (const [name, faults] of Object.entries({ ...LOST_REPLIES, ...OTHERS }))
    for (const temper of ['wait', 'reject', 'rerun'])
      for (const chargeMs of [600, 1200, 2200])
        for (const payer of Object.keys(PAYERS)) {
          trials.push(trial(payer, name, faults, temper, chargeMs));
          await sleep(40);
        }
  const results = await Promise.all(trials);

  const row = (label, names) => {
    const sides = Object.keys(PAYERS).map((payer) =>
      results.filter((it) => it.payer === payer && names.includes(it.name)),
    );
    const sum = (field) => sides.map((side) => side.reduce((total, it) => total + it[field], 0));
    const mean = (field, unit, digits) =>
      sum(field)
        .map((total) => (total / sides[0].length / unit).toFixed(digits))
        .join(' / ');
    const [ours, theirs] = sum('ms');
    return [
      label,
      mean('ms', 1000, 2),
      `${(theirs / ours).toFixed(2)}x`,
      mean('requests', 1, 1),
      sum('duplicate').join(' / '),
      sum('undecided').join(' / '),
    ];
  };
  const rowsOf = (faults) => Object.keys(faults).map((name) => row(name, [name]));
  return [
    [
      'fault (ours / ky)',
      'seconds to a true answer',
      'sooner',
      'requests',
      'duplicates',
      'undecided',
    ],
    ...rowsOf(LOST_REPLIES),
    row('**lost reply, mean of the six**', Object.keys(LOST_REPLIES)),
    ...rowsOf(OTHERS),
  ];
}
