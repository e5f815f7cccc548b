import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { simulatedBusiness } from 'ucp-retry/testing';
import { virtualTime } from './virtual-time.js';

export const PROFILE = 'https://platform.example/.well-known/ucp';
export const BASKET = { line_items: [{ item: { id: 'roses' }, quantity: 1 }] };

/** Client options for a simulated business over `rest` or `mcp`. */
export const via = (business, transport = 'rest') => ({
  profile: PROFILE,
  fetch: business.fetch,
  ...(transport === 'mcp'
    ? { endpoint: business.mcpEndpoint, transport: mcp() }
    : { endpoint: business.endpoint }),
});

/** A checkout that is ready to complete, in virtual time, at a business that protects nothing. */
export async function openShop({ transport, client: clientOptions, ...businessOptions } = {}) {
  const runtime = virtualTime();
  const business = simulatedBusiness({
    origin: 'https://shop.example',
    temper: 'rerun',
    chargeMs: 600,
    runtime,
    ...businessOptions,
  });
  const store = memoryStore({ runtime });
  /** Another client on the same store, as after a reload or in a second tab. */
  const tab = (options) =>
    createClient({ ...via(business, transport), store, runtime, ...clientOptions, ...options });
  const ucp = tab();
  const { id } = await ucp.createCheckout(BASKET);
  business.requests.length = 0;
  const sent = (operation = 'completeCheckout') =>
    business.requests.filter((request) => request.operation === operation);
  const keys = (operation) => [...new Set(sent(operation).map(({ key }) => key))];
  return { runtime, business, store, tab, ucp, id, sent, keys };
}

export const checkout = (status, fields) => ({
  ucp: { version: '2026-08-25' },
  id: 'chk_1',
  status,
  ...fields,
});

export const errorReply = (code, severity) => ({
  ucp: { version: '2026-08-25', status: 'error' },
  messages: [{ type: 'error', code, content: 'No.', severity }],
});
