import { durableObjectStore } from 'ucp-retry/durable-object';
import { purchase } from './purchase.js';

export { UcpJournal } from 'ucp-retry/durable-object';

export default {
  fetch: async (_, env) =>
    new Response(await purchase(env.ENDPOINT, durableObjectStore(env.JOURNAL, { scope: 'buyer' }))),
};
