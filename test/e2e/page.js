// The script of a bare storefront page, which the browser tests drive.
import { createClient } from 'ucp-retry';
import { indexedDbStore } from 'ucp-retry/indexeddb';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';

const endpoint =
  new URLSearchParams(location.search).get('endpoint') ?? `${location.origin}/ucp/v1`;
const ucp = createClient({
  endpoint,
  profile: 'https://platform.example/ucp',
  store: indexedDbStore(),
});

Object.assign(globalThis, {
  ucp,
  simulatedBusiness,
  create: async () =>
    (await ucp.createCheckout({ line_items: [{ item: { id: 'roses' }, quantity: 1 }] })).id,
  pay: (id, token) => ucp.completeCheckout(id, testPayment(token)),
});
