/**
 * What an operation does to the business, which decides how it is retried.
 * `complete` and `cancel` are UCP's own. `action` is a vendor's write that must not happen twice.
 */
export type Effect = 'read' | 'create' | 'update' | 'complete' | 'cancel' | 'action';

/** One row of the operations table. Pass more rows as the client's `operations` option. */
export interface Operation {
  effect: Effect;
  /** What it acts on or returns. Writes to one resource go one at a time. */
  resource: string;
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The REST path. With `{id}` in it, the method takes an id first. */
  path: string;
  /** The MCP tool. */
  tool: string;
  /** The MCP argument that carries the body. Without one, the method takes no body. */
  body?: string;
}

const row = (
  effect: Effect,
  resource: string,
  method: Operation['method'],
  path: string,
  tool: string,
  body?: string,
): Operation => ({ effect, resource, method, path, tool, body });

// biome-ignore format: a table reads best with one row a line
export const operations = {
  createCheckout:   row('create',   'checkout', 'POST', '/checkout-sessions',               'create_checkout',   'checkout'),
  getCheckout:      row('read',     'checkout', 'GET',  '/checkout-sessions/{id}',          'get_checkout'),
  updateCheckout:   row('update',   'checkout', 'PUT',  '/checkout-sessions/{id}',          'update_checkout',   'checkout'),
  completeCheckout: row('complete', 'checkout', 'POST', '/checkout-sessions/{id}/complete', 'complete_checkout', 'checkout'),
  cancelCheckout:   row('cancel',   'checkout', 'POST', '/checkout-sessions/{id}/cancel',   'cancel_checkout'),
  createCart:       row('create',   'cart',     'POST', '/carts',                           'create_cart',       'cart'),
  getCart:          row('read',     'cart',     'GET',  '/carts/{id}',                      'get_cart'),
  updateCart:       row('update',   'cart',     'PUT',  '/carts/{id}',                      'update_cart',       'cart'),
  cancelCart:       row('cancel',   'cart',     'POST', '/carts/{id}/cancel',               'cancel_cart'),
  getOrder:         row('read',     'order',    'GET',  '/orders/{id}',                     'get_order'),
  searchCatalog:    row('read',     'products', 'POST', '/catalog/search',                  'search_catalog',    'catalog'),
  lookupCatalog:    row('read',     'products', 'POST', '/catalog/lookup',                  'lookup_catalog',    'catalog'),
  getProduct:       row('read',     'product',  'POST', '/catalog/product',                 'get_product',       'catalog'),
};

/** The name of one of UCP's own operations, which is also the client's method for it. */
export type OperationName = keyof typeof operations;

/** The read that shows what became of a write to this resource, if there is one. */
export const readerOf = ({ resource, effect }: Operation): Operation | undefined =>
  effect === 'action'
    ? undefined
    : resource === 'checkout'
      ? operations.getCheckout
      : resource === 'cart'
        ? operations.getCart
        : undefined;
