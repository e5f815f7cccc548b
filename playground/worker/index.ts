import { type Client, createClient } from 'ucp-retry';
import { durableObjectStore, type JournalNamespace } from 'ucp-retry/durable-object';
import { type KvNamespace, kvStore } from 'ucp-retry/kv';
import { type SimulatedBusiness, simulatedBusiness } from 'ucp-retry/testing';
import * as v from 'valibot';
import { buyerOf, newBuyerCookie, tickets } from './buyer.ts';

export { UcpJournal } from 'ucp-retry/durable-object';

interface Env {
  STORE: string;
  SECRET?: string;
  UCP_ENDPOINT: string;
  UCP_PROFILE: string;
  JOURNAL: JournalNamespace;
  KEYS: KvNamespace;
}

interface Context {
  waitUntil(promise: Promise<unknown>): void;
}

const USAGE = `GET  /api/resume    starts a session, and reports its unfinished and recent payments
POST /api/checkout  { intent, line_items }
POST /api/pay       { id, ticket, payment, supersede? }
`;

const name = v.pipe(v.string(), v.regex(/^[!-~]{1,200}$/));
const CheckoutSchema = v.object({
  intent: name,
  line_items: v.array(v.object({ item: v.object({ id: name }), quantity: v.number() })),
});
const PaySchema = v.object({
  id: name,
  ticket: name,
  payment: v.looseObject({}),
  supersede: v.optional(name),
});

let standIn: SimulatedBusiness | undefined;

function businessOf(env: Env) {
  if (env.UCP_ENDPOINT) return { endpoint: env.UCP_ENDPOINT };
  standIn ??= simulatedBusiness({ chargeMs: 600 });
  return { endpoint: standIn.endpoint, fetch: standIn.fetch };
}

const refuse = (status: number, error: string) => Response.json({ error }, { status });

async function act(
  ucp: Client,
  request: Request,
  ticket: ReturnType<typeof tickets>,
): Promise<Response> {
  const { pathname } = new URL(request.url);
  // Another site's form cannot send this type.
  if (!request.headers.get('content-type')?.toLowerCase().startsWith('application/json')) {
    return refuse(415, 'Send application/json.');
  }
  if (!(Number(request.headers.get('content-length') ?? Number.NaN) <= 256_000)) {
    return refuse(413, 'Send a Content-Length of at most 256 kB.');
  }
  const body: unknown = await request.json().catch(() => undefined);
  const parsed = v.safeParse(pathname === '/api/pay' ? PaySchema : CheckoutSchema, body);
  if (!parsed.success)
    return refuse(
      400,
      `${v.getDotPath(parsed.issues[0]) ?? 'The JSON body'} is missing or not valid.`,
    );

  if ('intent' in parsed.output) {
    const { intent, ...basket } = parsed.output;
    const outcome = await ucp.createCheckout(basket, { intent });
    return Response.json({ ticket: outcome.id && (await ticket.issue(outcome.id)), ...outcome });
  }
  const { id, payment, supersede } = parsed.output;
  if (!(await ticket.check(id, parsed.output.ticket)))
    return refuse(403, 'This is not your checkout.');
  return Response.json(await ucp.completeCheckout(id, { payment }, { supersede }));
}

export default {
  async fetch(request: Request, env: Env, ctx: Context): Promise<Response> {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (!['GET /api/resume', 'POST /api/checkout', 'POST /api/pay'].includes(route)) {
      return new Response(USAGE, { status: route === 'GET /' ? 200 : 404 });
    }
    const { SECRET: secret = '' } = env;
    if (secret.length < 32)
      return refuse(500, 'Set SECRET: openssl rand -hex 32 | wrangler secret put SECRET');

    // The session must exist before a write: a cookie set by a lost reply would be lost with it.
    const scope = buyerOf(request);
    if (!scope && request.method === 'POST')
      return refuse(401, 'GET /api/resume first, for a session.');
    if (!scope)
      return Response.json([], {
        headers: { 'set-cookie': newBuyerCookie(), 'cache-control': 'no-store' },
      });

    const ucp = createClient({
      ...businessOf(env),
      profile: env.UCP_PROFILE,
      store:
        env.STORE === 'kv'
          ? kvStore(env.KEYS, { secret, scope })
          : durableObjectStore(env.JOURNAL, { scope }),
      waitUntil: (promise) => ctx.waitUntil(promise),
    });
    if (request.method === 'POST') {
      return act(ucp, request, tickets(secret, scope)).catch((error) => {
        // Such as 1e999, or endless nesting: the buyer's mistake, and not ours.
        if (/not plain JSON/.test(`${error}`)) return refuse(400, error.message);
        throw error;
      });
    }
    return Response.json(await ucp.resume(), { headers: { 'cache-control': 'no-store' } });
  },
};
