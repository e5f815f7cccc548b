import { testPayment } from 'ucp-retry/testing';
import { bundle, startWorker } from '../support/processes.js';
import { BASKET, PROFILE } from '../support/shop.js';

let script;

/** The example storefront in real workerd, in front of a business on a socket. */
export async function startStorefront(business, store, storage) {
  script ??= await bundle('test/e2e/disconnecting-worker.js');
  const bindings = {
    STORE: store,
    SECRET: 's'.repeat(32),
    UCP_ENDPOINT: business.endpoint,
    UCP_PROFILE: PROFILE,
  };
  return startWorker({ script, bindings, storage });
}

/** A buyer with a session and a checkout. Each call names the Worker, which may have restarted. */
export async function newBuyer({ origin }) {
  const cookie = (await fetch(`${origin}/api/resume`)).headers.get('set-cookie').split(';')[0];
  const call = async (worker, path, body) => {
    const init = body && { method: 'POST', body: JSON.stringify(body) };
    const headers = { cookie, 'content-type': 'application/json' };
    return (await fetch(worker.origin + path, { ...init, headers })).json();
  };
  const { id, ticket } = await call({ origin }, '/api/checkout', { intent: 'basket', ...BASKET });
  return {
    id,
    ticket,
    pay: (worker, more, query = '') =>
      call(worker, `/api/pay${query}`, { id, ticket, ...testPayment(), ...more }),
    resume: (worker) => call(worker, '/api/resume'),
  };
}
