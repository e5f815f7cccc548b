import { env } from 'cloudflare:workers';
import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { idempotent } from 'ucp-retry/server';
import { signer } from 'ucp-retry/signing';
import { testPayment } from 'ucp-retry/testing';

export { UcpJournal } from 'ucp-retry/durable-object';

let refreshes = 0;
const store = memoryStore();
const ucp = createClient({
  endpoint: env.ENDPOINT,
  profile: 'https://platform.example/ucp',
  transport: mcp(),
  sign: signer({ privateKey: env.KEY, keyId: 'key-1' }),
  store,
  async auth(challenge) {
    if (challenge && ++refreshes === 1) await scheduler.wait(3000);
    return {};
  },
});

export default {
  fetch: idempotent(
    async ({ url }) => {
      const [, action, id] = new URL(url).pathname.split('/');
      // Answering while the call still runs makes workerd cancel it, as a disconnect does.
      const call = action.endsWith('pay')
        ? ucp.completeCheckout(id, testPayment())
        : ucp.getCheckout(id);
      return Response.json(
        await Promise.race([
          call,
          ...(action.startsWith('abandon') ? [scheduler.wait(300).then(() => 'abandoned')] : []),
        ]),
      );
    },
    { store: () => store },
  ),
};
