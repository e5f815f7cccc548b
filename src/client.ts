import {
  type CallOptions,
  type ClientOptions,
  checkCallOptions,
  checkClientOptions,
  isLabel,
  LABEL,
  optionError,
} from './options.ts';
import type { Outcome } from './outcome.ts';
import { type Operation, operations } from './protocol/operations.ts';
import { toPayload } from './protocol/payload.ts';
import type {
  Cart,
  CartRequest,
  Checkout,
  CheckoutRequest,
  CompleteRequest,
  LookupRequest,
  OpenRequest,
  Order,
  ProductDetail,
  ProductList,
  ProductRequest,
  SearchRequest,
} from './protocol/resources.ts';
import { startCall, startProgress } from './retry/call.ts';
import { conclude, endingOf } from './retry/conclude.ts';
import { type Connection, connect } from './retry/connection.ts';
import { run } from './retry/loop.ts';
import { resume } from './retry/resume.ts';
import { write } from './retry/write.ts';

/** One buyer's view of one business. Every method resolves to an outcome, also on abort. */
export interface Client {
  /** Starts a checkout. With an `intent`, repeating the call finds the same one. */
  createCheckout(body: CheckoutRequest, options?: CallOptions): Promise<Outcome<Checkout>>;
  /** Reads a checkout. `success` means that it was read; its `status` says where it stands. */
  getCheckout(id: string, options?: CallOptions): Promise<Outcome<Checkout>>;
  /** Replaces a checkout's contents. */
  updateCheckout(
    id: string,
    body: CheckoutRequest,
    options?: CallOptions,
  ): Promise<Outcome<Checkout>>;
  /** Places the order, at most once. After `unknown`, repeat the call with the same body. */
  completeCheckout(
    id: string,
    body: CompleteRequest,
    options?: CallOptions,
  ): Promise<Outcome<Checkout | undefined>>;
  /** Cancels a checkout. If it has become an order, the outcome is `unrecoverable`. */
  cancelCheckout(id: string, options?: CallOptions): Promise<Outcome<Checkout | undefined>>;
  /** Starts a cart. With an `intent`, repeating the call finds the same one. */
  createCart(body: CartRequest, options?: CallOptions): Promise<Outcome<Cart>>;
  /** Reads a cart. */
  getCart(id: string, options?: CallOptions): Promise<Outcome<Cart>>;
  /** Replaces a cart's contents. */
  updateCart(id: string, body: CartRequest, options?: CallOptions): Promise<Outcome<Cart>>;
  /** Cancels a cart, which the business then deletes. */
  cancelCart(id: string, options?: CallOptions): Promise<Outcome<Cart | undefined>>;
  /** Reads an order. */
  getOrder(id: string, options?: CallOptions): Promise<Outcome<Order>>;
  /** Searches the catalog. */
  searchCatalog(body: SearchRequest, options?: CallOptions): Promise<Outcome<ProductList>>;
  /** Finds products by their ids or their variants' ids. */
  lookupCatalog(body: LookupRequest, options?: CallOptions): Promise<Outcome<ProductList>>;
  /** Reads one product in full. */
  getProduct(body: ProductRequest, options?: CallOptions): Promise<Outcome<ProductDetail>>;
  /**
   * Follows this endpoint's unfinished operations by reading, and reports completions of the last
   * ten minutes. Never writes to the business. Call it when a page loads.
   */
  resume(options?: Pick<CallOptions, 'signal' | 'headers' | 'policy'>): Promise<Outcome[]>;
}

/** The method for a vendor's row: its path decides the id, and its `body` the body. */
export type VendorMethod<Row extends Operation> = (
  ...args: [
    ...(Row['path'] extends `${string}{id}${string}` ? [id: string] : []),
    ...(Row extends { body: string } ? [body: OpenRequest] : []),
    options?: CallOptions,
  ]
) => Promise<Outcome>;

/**
 * Makes a client. It is cheap, and does no I/O, so a Worker can make one for each request.
 * Throws a `TypeError` that names a bad option.
 */
export function createClient<
  const Vendor extends Record<string, Operation> = Record<never, Operation>,
>(options: ClientOptions<Vendor>): Client & { [Name in keyof Vendor]: VendorMethod<Vendor[Name]> } {
  checkClientOptions(options);
  if (!crypto.subtle) throw optionError('the page', 'a secure context (HTTPS or localhost)');
  const connection = connect(options);
  const table: Record<string, Operation> = { ...options.operations, ...operations };
  const client: Record<string, unknown> = {};
  for (const [name, operation] of Object.entries(table)) {
    client[name] = (...args: unknown[]) => perform(connection, name, operation, args);
  }
  client.resume = async (callOptions?: CallOptions) =>
    resume(connection, table, checkCallOptions(callOptions));
  return client as never;
}

async function perform(
  connection: Connection,
  name: string,
  operation: Operation,
  args: unknown[],
): Promise<Outcome> {
  const id = operation.path.includes('{id}') ? checkId(args.shift()) : undefined;
  const payload = operation.body ? toPayload(args.shift()) : undefined;
  const options = checkCallOptions(args[0]);
  const { effect } = operation;
  const intent = effect === 'create' || effect === 'action' ? options.intent : undefined;
  if (effect === 'action' && !id && !intent)
    throw optionError('intent', 'given for an action that has no id');
  const task = { name, operation, id, payload, intent };

  if (effect === 'read') {
    const call = startCall(connection, task, options);
    const progress = startProgress(call, operation);
    return conclude(call, endingOf(progress, await run(call, progress)));
  }
  // Handed over first: if `waitUntil` throws, nothing has been sent.
  let done = (_: unknown) => {};
  (options.waitUntil ?? connection.options.waitUntil)?.(
    new Promise((resolve) => {
      done = resolve;
    }),
  );
  const call = startCall(connection, task, options);
  return conclude(call, await write(call).finally(() => done(call.lateRelease)));
}

function checkId(id: unknown): string {
  // URL parsing would resolve a dot segment, and so reach another path.
  if (!isLabel(id) || /^\.\.?$/.test(id)) throw optionError('id', LABEL);
  return id;
}
