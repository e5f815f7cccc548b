import storefront from '../../playground/worker/index.ts';

export { UcpJournal } from 'ucp-retry/durable-object';

// Local workerd does not notice a client that goes away. Answering early makes it cancel the
// request's work, as a disconnect does in production.
export default {
  fetch(request, env, ctx) {
    const response = storefront.fetch(request, env, ctx);
    if (!request.url.endsWith('?disconnect')) return response;
    return scheduler.wait(1500).then(() => Response.json('disconnected'));
  },
};
