import type {
  CartRequest,
  LineItem,
  Message,
  Product,
  Severity,
  Total,
} from '../protocol/resources.ts';

export const VERSION = '2026-08-25';

/** A result of the shop, before a transport wraps it. */
export interface Answer {
  status: number;
  body: object;
}

export const success = (fields: object, status = 200): Answer => ({
  status,
  body: { ucp: { version: VERSION, status: 'success', payment_handlers: {} }, ...fields },
});

export const error = (
  code: string,
  content: string,
  severity: Severity,
  path?: string,
): Message => ({
  type: 'error',
  code,
  content,
  severity,
  ...(path && { path }),
});

/** A business error with no resource. UCP sends these in a 200. */
export const failure = (message: Message, status = 200): Answer => ({
  status,
  body: { ucp: { version: VERSION, status: 'error' }, messages: [message] },
});

export const protocolError = (status: number, code: string, content: string): Answer => ({
  status,
  body: { code, content },
});

export const notFound = (): Answer =>
  failure(error('not_found', 'There is no such resource.', 'unrecoverable'));

const ITEMS = [
  { id: 'roses', title: 'Bouquet of roses', price: 2500 },
  { id: 'vase', title: 'Glass vase', price: 1800 },
  { id: 'sofa', title: 'Sofa, delivered by appointment', price: 89_900 },
  { id: 'piano', title: 'Upright piano', price: 450_000 },
];

export const products: Product[] = ITEMS.map(({ id, title, price: amount }) => {
  const price = { amount, currency: 'USD' };
  const listing = { id, title, description: { plain: title } };
  return {
    ...listing,
    price_range: { min: price, max: price },
    variants: [{ ...listing, price, inputs: [{ id }] }],
  };
});

const totals = (amount: number): Total[] => [
  { type: 'subtotal', amount },
  { type: 'total', amount },
];

/** Prices a basket. Any item id is sold, so that an app can keep its own. */
export function priced({ line_items, buyer }: CartRequest) {
  const lines = line_items.map(({ item: { id }, quantity }, index): LineItem => {
    const item = ITEMS.find((known) => known.id === id) ?? { id, title: id, price: 2500 };
    return { id: `line_${index + 1}`, item, quantity, totals: totals(item.price * quantity) };
  });
  const amount = lines.reduce((sum, { item, quantity }) => sum + item.price * quantity, 0);
  return { line_items: lines, buyer, currency: 'USD', totals: totals(amount) };
}

export const isAllSoldOut = ({ line_items }: CartRequest): boolean =>
  line_items.every(({ item }) => item.id === 'sold_out');

/** What stands between a basket and its completion. */
export function problemsIn({ line_items, buyer }: CartRequest): Message[] {
  const problems: Message[] = [];
  if (buyer?.email !== undefined && !/^[^@\s]+@[^@\s]+$/.test(buyer.email)) {
    problems.push(
      error('invalid_email', 'The email address is not valid.', 'recoverable', '$.buyer.email'),
    );
  }
  if (buyer?.phone_number !== undefined && !/^\+\d{8,15}$/.test(buyer.phone_number)) {
    problems.push(
      error(
        'invalid_phone',
        'Write the number as +15551234567.',
        'recoverable',
        '$.buyer.phone_number',
      ),
    );
  }
  for (const [index, { item, quantity }] of line_items.entries()) {
    const path = `$.line_items[${index}]`;
    if (item.id === 'sold_out')
      problems.push(error('out_of_stock', 'This item is sold out.', 'recoverable', path));
    else if (quantity > 99)
      problems.push(
        error('out_of_stock', 'Only 99 are in stock.', 'recoverable', `${path}.quantity`),
      );
    if (item.id === 'sofa')
      problems.push(error('schedule_delivery', 'Pick a delivery slot.', 'requires_buyer_input'));
    if (item.id === 'piano')
      problems.push(
        error('high_value_order', 'Please review this order.', 'requires_buyer_review'),
      );
  }
  return problems;
}

export function profileOf(endpoints: { rest: string; mcp: string }) {
  const names = ['checkout', 'cart', 'order', 'catalog.search', 'catalog.lookup'];
  const schemaOf = (name: string) =>
    `https://ucp.dev/${VERSION}/schemas/shopping/${name.replace('.', '_')}.json`;
  return {
    ucp: {
      version: VERSION,
      services: {
        'dev.ucp.shopping': Object.entries(endpoints).map(([transport, endpoint]) => ({
          version: VERSION,
          transport,
          endpoint,
        })),
      },
      capabilities: Object.fromEntries(
        names.map((name) => [
          `dev.ucp.shopping.${name}`,
          [{ version: VERSION, schema: schemaOf(name) }],
        ]),
      ),
      payment_handlers: {},
    },
  };
}
