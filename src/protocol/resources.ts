/** Every UCP object may carry fields from extensions. */
export interface Extensible {
  [field: string]: unknown;
}

/** The same for what the app sends. Only `any` lets the app's own interfaces be assigned to it. */
export interface OpenRequest {
  // biome-ignore lint/suspicious/noExplicitAny: see above
  [field: string]: any;
}

/** The metadata that every reply carries. */
export interface UcpMeta extends Extensible {
  version: string;
  status?: 'success' | 'error';
}

/** What an error message asks of the platform. */
export type Severity =
  'recoverable' | 'requires_buyer_input' | 'requires_buyer_review' | 'unrecoverable';

/** An error, warning or note from the business. Show `content` as text, never as HTML. */
export interface Message extends Extensible {
  type: 'error' | 'warning' | 'info';
  code?: string;
  content: string;
  /** Errors only. */
  severity?: Severity;
  /** A JSONPath into the resource, such as `$.buyer.email`. */
  path?: string;
}

/** Work that the business needs from the platform, such as a card challenge. */
export interface Action extends Extensible {
  id: string;
  config?: Extensible;
}

/** An amount in the currency's minor unit. */
export interface Total extends Extensible {
  type: 'subtotal' | 'discount' | 'fulfillment' | 'tax' | 'fee' | 'total' | (string & {});
  amount: number;
  display_text?: string;
}

/** The person who buys. */
export interface Buyer extends OpenRequest {
  first_name?: string;
  last_name?: string;
  email?: string;
  phone_number?: string;
}

/** Hints about the buyer's place, language and aim. */
export interface Context extends OpenRequest {
  address_country?: string;
  address_region?: string;
  postal_code?: string;
  language?: string;
  currency?: string;
  intent?: string;
}

/** One way to pay, as a payment handler produced it. */
export interface PaymentInstrument extends OpenRequest {
  id: string;
  handler_id: string;
  type: string;
  selected?: boolean;
  credential?: OpenRequest & { type: string; token?: string };
  billing_address?: OpenRequest;
  display?: OpenRequest;
}

/** The instruments offered for a checkout. */
export interface Payment extends OpenRequest {
  instruments?: PaymentInstrument[];
}

/** A line as the platform asks for it. */
export interface LineItemRequest extends OpenRequest {
  /** On an update, the line to keep. */
  id?: string;
  item: OpenRequest & { id: string };
  quantity: number;
}

/** A line as the business priced it. */
export interface LineItem extends Extensible {
  id: string;
  item: Extensible & { id: string; title: string; price: number; image_url?: string };
  quantity: number;
  totals: Total[];
}

interface Hints extends OpenRequest {
  signals?: OpenRequest;
  attribution?: OpenRequest;
}

/** The body that creates a cart or replaces it. */
export interface CartRequest extends Hints {
  line_items: LineItemRequest[];
  buyer?: Buyer;
  context?: Context;
}

/** The body that creates a checkout or replaces it. */
export interface CheckoutRequest extends CartRequest {
  payment?: Payment;
  /** On a create, the cart to start from. */
  cart_id?: string;
}

/** The body that places the order. */
export interface CompleteRequest extends Hints {
  /** Required by every release since January 2026, whose businesses take `payment_data`. */
  payment?: Payment;
}

/** Any successful reply. */
export interface Resource extends Extensible {
  ucp: UcpMeta;
  messages?: Message[];
  /** Outstanding Actions, by type. */
  actions?: Record<string, Action[]>;
}

/** A basket before checkout. */
export interface Cart extends Resource {
  id: string;
  line_items: LineItem[];
  currency: string;
  totals: Total[];
  buyer?: Buyer;
  context?: Context;
  continue_url?: string;
  expires_at?: string;
}

/** Where a checkout is in its life. */
export type CheckoutStatus =
  | 'incomplete'
  | 'requires_escalation'
  | 'ready_for_complete'
  | 'complete_in_progress'
  | 'completed'
  | 'canceled';

/** A checkout session. */
export interface Checkout extends Cart {
  status: CheckoutStatus;
  links: (Extensible & { type: string; url: string; title?: string })[];
  payment?: Payment;
  order?: Extensible & { id: string; permalink_url: string; label?: string };
}

/** A placed order. */
export interface Order extends Resource {
  id: string;
  checkout_id: string;
  permalink_url: string;
  currency: string;
  totals: Total[];
  line_items: (Extensible &
    Pick<LineItem, 'id' | 'item' | 'totals'> & {
      quantity: { total: number; fulfilled: number; original?: number };
      status: 'processing' | 'partial' | 'fulfilled' | 'removed';
    })[];
  fulfillment: { expectations?: Extensible[]; events?: Extensible[] };
  adjustments?: Extensible[];
}

/** An amount in the minor unit of its currency. */
export interface Price {
  amount: number;
  currency: string;
}

interface Listing extends Extensible {
  id: string;
  title: string;
  description: { plain?: string; html?: string; markdown?: string };
  url?: string;
  media?: (Extensible & { type: string; url: string })[];
}

/** A form of a product that can be bought. Its id goes in a line's `item`. */
export interface Variant extends Listing {
  price: Price;
  sku?: string;
  availability?: Extensible & { available?: boolean };
}

/** A product in the catalog. */
export interface Product extends Listing {
  price_range: { min: Price; max: Price };
  variants: Variant[];
}

interface CatalogRequest extends Hints {
  context?: Context;
  filters?: OpenRequest & { categories?: string[]; price?: { min?: number; max?: number } };
}

/** The body of `searchCatalog`. */
export interface SearchRequest extends CatalogRequest {
  query?: string;
  pagination?: { cursor?: string; limit?: number };
}

/** The body of `lookupCatalog`. */
export interface LookupRequest extends CatalogRequest {
  ids: string[];
}

/** The body of `getProduct`. */
export interface ProductRequest extends CatalogRequest {
  id: string;
  selected?: (OpenRequest & { name: string; label: string })[];
  preferences?: string[];
}

/** The reply to a search or a lookup. */
export interface ProductList extends Resource {
  products: Product[];
  pagination?: { has_next_page: boolean; cursor?: string; total_count?: number };
}

/** The reply to `getProduct`. */
export interface ProductDetail extends Resource {
  product: Product;
}
