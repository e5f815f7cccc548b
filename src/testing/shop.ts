import * as v from 'valibot';
import type { OperationName } from '../protocol/operations.ts';
import type { CartRequest, CompleteRequest } from '../protocol/resources.ts';
import { type CheckoutRules, checkouts } from './checkouts.ts';
import { type Answer, notFound, priced, products, protocolError, success } from './documents.ts';

/** An operation as it reaches the shop, whatever its transport. */
export interface Invocation {
  operation: OperationName;
  id: string;
  body: unknown;
  key?: string;
  requestId?: string;
}

const BasketSchema = v.object({
  line_items: v.pipe(
    v.array(
      v.object({
        item: v.object({ id: v.string() }),
        quantity: v.pipe(v.number(), v.integer(), v.minValue(1)),
      }),
    ),
    v.minLength(1),
  ),
});
const PaymentSchema = v.object({
  payment: v.object({ instruments: v.pipe(v.array(v.unknown()), v.minLength(1)) }),
});

/** All of UCP's operations, on state held in memory. */
export function shop(rules: CheckoutRules) {
  const sessions = checkouts(rules);
  const carts = new Map<string, CartRequest>();
  let cartsCreated = 0;

  const cart = (id: string, status?: number): Answer => {
    const request = carts.get(id);
    return request ? success({ id, ...priced(request) }, status) : notFound();
  };
  const withBody =
    <Body>(
      schema: v.GenericSchema,
      handle: (body: Body, call: Invocation) => Answer | Promise<Answer>,
    ) =>
    (call: Invocation) => {
      const { issues } = v.safeParse(schema, call.body);
      if (!issues) return handle(call.body as Body, call);
      return protocolError(
        422,
        'invalid_request',
        `${v.getDotPath(issues[0]) ?? 'body'} is missing or not valid.`,
      );
    };

  const handlers: Record<OperationName, (call: Invocation) => Answer | Promise<Answer>> = {
    createCheckout: withBody(BasketSchema, sessions.create),
    getCheckout: ({ id }) => sessions.get(id),
    updateCheckout: withBody<CartRequest>(BasketSchema, (body, { id }) =>
      sessions.update(id, body),
    ),
    completeCheckout: withBody<CompleteRequest>(PaymentSchema, (body, { id, key, requestId }) =>
      sessions.complete(id, body, { key, requestId }),
    ),
    cancelCheckout: ({ id }) => sessions.cancel(id),
    createCart: withBody<CartRequest>(BasketSchema, (body) => {
      const id = `cart_${++cartsCreated}`;
      carts.set(id, body);
      return cart(id, 201);
    }),
    getCart: ({ id }) => cart(id),
    updateCart: withBody<CartRequest>(BasketSchema, (body, { id }) => {
      if (carts.has(id)) carts.set(id, body);
      return cart(id);
    }),
    cancelCart({ id }) {
      const last = cart(id);
      carts.delete(id);
      return last;
    },
    getOrder: ({ id }) => sessions.order(id),
    searchCatalog: withBody<{ query?: string }>(
      v.object({ query: v.optional(v.string()) }),
      ({ query = '' }) =>
        success({
          products: products.filter(({ title }) =>
            title.toLowerCase().includes(query.toLowerCase()),
          ),
        }),
    ),
    lookupCatalog: withBody<{ ids: string[] }>(v.object({ ids: v.array(v.string()) }), ({ ids }) =>
      success({ products: products.filter(({ id }) => ids.includes(id)) }),
    ),
    getProduct: withBody<{ id: string }>(v.object({ id: v.string() }), (body) => {
      const product = products.find(({ id }) => id === body.id);
      return product ? success({ product }) : notFound();
    }),
  };

  return {
    sessions,
    perform: async (call: Invocation): Promise<Answer> => handlers[call.operation](call),
  };
}
