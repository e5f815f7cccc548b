import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createClient, discover, memoryStore } from 'ucp-retry';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/processes.js';
import { serve } from '../support/serve.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

const profile = 'https://platform.example/ucp';
const CALLS = {
  'a read': (endpoint, { signal, fetch }) =>
    createClient({ endpoint, profile, store: memoryStore(), fetch }).getCheckout('chk_1', {
      signal,
    }),
  discovery: (origin, options) => discover(origin, options),
};
const FETCHES = {
  'the global fetch': undefined,
  'a fetch that ignores the signal': ({ url }) => fetch(url),
};
const cases = Object.keys(CALLS).flatMap((call) => Object.keys(FETCHES).map((via) => [call, via]));

test.each(cases)('%s through %s closes the socket of a stalled body', async (call, via) => {
  let received;
  const server = await serve((request) => {
    received = request;
    return new Response(new ReadableStream({ start: (body) => body.enqueue(Buffer.from('{')) }));
  });
  onTestFinished(server.close);
  const page = new AbortController();
  const outcome = CALLS[call](server.origin, { signal: page.signal, fetch: FETCHES[via] });
  await until(() => received);
  // Node holds a request's signal weakly, so an abort stops reaching it after a collection.
  for (let pass = 0; pass < 5; pass++) {
    await new Promise((resolve) => setTimeout(resolve, 40));
    collectGarbage();
  }

  page.abort();

  expect(await outcome).toMatchObject({ kind: 'unavailable' });
  await expect.poll(() => received.signal.aborted, { timeout: 5000 }).toBe(true);
});
