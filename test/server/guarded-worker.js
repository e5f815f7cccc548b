import { durableObjectStore } from 'ucp-retry/durable-object';
import { idempotent } from 'ucp-retry/server';

export { UcpJournal } from 'ucp-retry/durable-object';

const guarded = idempotent(
  ({ url, cf }) => {
    const encodeBody = new URL(url).pathname.slice(1);
    const { body } = new Response(cf.country);
    return new Response(
      encodeBody === 'manual' ? body.pipeThrough(new CompressionStream('gzip')) : body,
      { encodeBody, headers: { 'content-encoding': 'gzip' } },
    );
  },
  { store: (_, env) => durableObjectStore(env.JOURNAL, { scope: 'caller' }) },
);

export default {
  fetch: (request, env, ctx) => guarded(new Request(request, { cf: { country: 'NZ' } }), env, ctx),
};
