import type { Challenge } from './challenge.ts';
import type { CheckoutStatus, Message, Resource } from './resources.ts';

/** How a call ended. */
export type Kind =
  | 'success'
  | 'pending'
  | 'needs_correction'
  | 'needs_buyer'
  | 'unrecoverable'
  | 'incompatible'
  | 'needs_auth'
  | 'rejected'
  | 'conflict'
  | 'unavailable'
  | 'unknown';

/** Which part of the exchange produced a result. */
export type Layer = 'transport' | 'negotiation' | 'business';

/**
 * What one reply proves about the request that it answers.
 *
 * - `answered`: the business ran the operation, and this is its result.
 * - `accepted`: the business is still working on the completion.
 * - `refused`: this send was turned away, and sending it again would not help.
 * - `gone`: the resource is not there, which says nothing about earlier sends.
 * - `unauthorized`: turned away until the credentials are refreshed.
 * - `handshake`: turned away until an MCP session is set up.
 * - `throttled`: turned away for now.
 * - `conflict`: the key or the resource is in use, maybe by an earlier send. If `kind` is another,
 *   that holds once the quiet period has shown no order.
 * - `failed`: may have been applied, and the handler has ended.
 * - `lost`: may have been applied, and may still be running.
 * - `unusable`: like `lost`, but sending again would get the same reply.
 */
export type Meaning =
  | 'answered'
  | 'accepted'
  | 'refused'
  | 'gone'
  | 'unauthorized'
  | 'handshake'
  | 'throttled'
  | 'conflict'
  | 'failed'
  | 'lost'
  | 'unusable';

/** An HTTP reply, or the lack of one. */
export interface Reply {
  /** 0 when nothing came back, and for a browser's hidden redirect. */
  status: number;
  headers: Headers;
  /** Parsed JSON, or the text when it is not JSON. */
  body?: unknown;
  /** Why the reply did not arrive whole, such as `timeout`. */
  failure?: string;
  /** Set by the MCP transport when the reply is a JSON-RPC or tool error. */
  rpc?: {
    code?: number;
    /** The HTTP status that the code stands for, under a 2xx. */
    status?: number;
    retryAfter?: unknown;
    needsHandshake?: boolean;
  };
}

/** What `classify` makes of one reply. */
export interface Verdict {
  meaning: Meaning;
  /** The outcome if the call ended on this reply. */
  kind: Kind;
  layer: Layer;
  /** The business's code in lower case, or one for the transport such as `http_502`. */
  code?: string;
  messages?: Message[];
  /** Exactly as the business sent it. */
  resource?: Resource;
  id?: string;
  orderId?: string;
  state?: CheckoutStatus;
  /** Whether an Action waits for the platform. */
  hasAction?: boolean;
  /** HTTPS or loopback only. */
  continueUrl?: string;
  /** The least time to wait before the next request. */
  retryAfterMs?: number;
  /** Until the resource's `expires_at`, by the business's clock. */
  expiresInMs?: number;
  challenge?: Challenge;
  /** The business kept no answer under the key, so the key is still good. */
  unprocessed?: boolean;
}
