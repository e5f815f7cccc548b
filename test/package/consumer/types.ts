// Compiled against the installed package, and never run.
import { type Checkout, createClient, memoryStore, type Outcome } from 'ucp-retry';
import { idempotent } from 'ucp-retry/server';

const is = <T>(value: T) => value;

export function narrows(outcome: Outcome<Checkout>) {
  switch (outcome.kind) {
    case 'success':
      // @ts-expect-error Only `unknown` has a cause.
      outcome.cause;
      return is<[string, Checkout]>([outcome.id, outcome.resource]);
    case 'pending':
    case 'needs_correction':
    case 'needs_buyer':
    case 'unrecoverable':
      return is<Checkout | undefined>(outcome.resource);
    case 'incompatible':
    case 'rejected':
      // @ts-expect-error These have no resource.
      return outcome.resource;
    case 'needs_auth':
      return is<string[]>(outcome.challenge.scopes);
    case 'conflict':
      return is<string[] | undefined>(outcome.changedFields);
    case 'unavailable':
      return is<number>(outcome.retryAt);
    case 'unknown':
      return is<string>(outcome.cause);
    default:
      return is<never>(outcome);
  }
}

export function isNotExhaustive(outcome: Outcome) {
  if (outcome.kind === 'success') return;
  // @ts-expect-error Ten kinds are left.
  is<never>(outcome);
}

const base = { endpoint: 'https://shop.example', profile: 'https://store.example' };
// @ts-expect-error A store is required.
createClient(base);

const ucp = createClient({
  ...base,
  store: memoryStore(),
  operations: {
    refund: {
      effect: 'action',
      resource: 'refund',
      method: 'POST',
      path: '/orders/{id}/refund',
      tool: 'refund',
      body: 'refund',
    },
  },
});
await ucp.refund('ord_1', { amount: 5 }, { signal: AbortSignal.timeout(1) });
// @ts-expect-error The row's path has an id.
await ucp.refund({ amount: 5 });
// @ts-expect-error There is no such row.
await ucp.exchange('ord_1');

await ucp.createCheckout({
  line_items: [{ item: { id: 'a' }, quantity: 1 }],
  'com.example.gift': true,
});
// @ts-expect-error A quantity is a number.
await ucp.createCheckout({ line_items: [{ item: { id: 'a' }, quantity: '1' }] });

// An app's own interfaces have no index signature, and must still be accepted.
interface AppBuyer {
  email: string;
}
interface AppBasket {
  line_items: { item: { id: string }; quantity: number }[];
  buyer: AppBuyer;
}
declare const basket: AppBasket;
await ucp.createCheckout(basket);

const paid = await ucp.completeCheckout('chk_1', { payment: {} });
await ucp.completeCheckout('chk_1', {}, { supersede: paid.keyHash });
// @ts-expect-error A placed order's checkout may have vanished.
if (paid.kind === 'success') paid.resource.status;

// A handler and its store may each take as few arguments as they need.
type Env = { store: ReturnType<typeof memoryStore> };
idempotent((_request, _env: Env, _ctx: { id: string }) => new Response(), {
  store: (_, env) => env.store,
});
await idempotent(() => new Response(), { store: (_, env: Env) => env.store })(new Request(''));
