import type { Decision, UcpEvent } from './events.ts';
import type { Challenge } from './protocol/challenge.ts';
import type { Message, Resource } from './protocol/resources.ts';
import type { Layer } from './protocol/verdict.ts';

interface Common {
  /** The client method that was called. */
  operation: string;
  /** The resource's id, if known. */
  id?: string;
  decision: Decision;
  /** Every step of the call. Safe to log. */
  trace: UcpEvent[];
  layer?: Layer;
  /** In lower case. */
  code?: string;
  /** Codes are in lower case, and `content` is always set. */
  messages?: Message[];
  /** Where the buyer can carry on. HTTPS or loopback only. */
  continueUrl?: string;
  /** Names the operation in events, and is the value for `supersede`. */
  keyHash?: string;
  /** Where the answer came from. */
  source?: 'reply' | 'read' | 'record';
  /** The answer belongs to an operation that an earlier call began. This call sent no write. */
  repeat?: true;
}

interface Placed {
  /** Set when the checkout has become an order. */
  orderId?: string;
  /** It was done by an earlier call with another payload, such as an earlier card. */
  earlierPayload?: true;
}

/** The operation took effect. For a completion, the order exists. */
export type Success<R> = Common &
  Placed & { kind: 'success' } & (undefined extends R
    ? {
        /** Absent when the success is known from the record and the resource has vanished. */
        resource?: R;
      }
    : { resource: R } & (R extends { id: string } ? { id: string } : unknown));

/** Accepted and still processing, or waiting on an Action. Run the Action, or `resume()` later. */
export interface Pending<R> extends Common {
  kind: 'pending';
  resource?: R;
  retryAt?: number;
}

/** Recoverable errors, a declined payment among them. Update the resource, or pay again. */
export interface NeedsCorrection<R> extends Common {
  kind: 'needs_correction';
  resource?: R;
}

/** The buyer must give input or review the order. Send them to `continueUrl`. */
export interface NeedsBuyer<R> extends Common {
  kind: 'needs_buyer';
  resource?: R;
}

/** No resource is left to act on. With the code `already_completed`, the order exists. */
export interface Unrecoverable<R> extends Common, Placed {
  kind: 'unrecoverable';
  resource?: R;
}

/** Negotiation found nothing in common. Offer `continueUrl`. */
export interface Incompatible extends Common {
  kind: 'incompatible';
}

/** Credentials are missing or too weak. Link the buyer's identity, or ask for the scopes. */
export interface NeedsAuth extends Common {
  kind: 'needs_auth';
  challenge: Challenge;
}

/** The request itself is wrong. Fix the integration. */
export interface Rejected extends Common {
  kind: 'rejected';
}

/** A 409 that reading did not explain, or a new payload while the old one is in doubt. */
export interface Conflict<R> extends Common {
  kind: 'conflict';
  resource?: R;
  /** This call's payload. */
  payloadHash?: string;
  /** The payload in doubt. */
  earlierPayloadHash?: string;
  /** The top-level fields in which the two differ. */
  changedFields?: string[];
}

/** The call gave up, and nothing was applied. */
export interface Unavailable extends Common {
  kind: 'unavailable';
  /** When to try again, in epoch milliseconds. */
  retryAt: number;
}

/** It may have been applied. Do not say "failed": `resume()`, or repeat the same call. */
export interface Unknown extends Common {
  kind: 'unknown';
  /** What went wrong last, such as `timeout`, `http_502` or `aborted`. */
  cause: string;
  /** Set when the business asked for a wait. Epoch milliseconds. */
  retryAt?: number;
}

/** How a call ended, as plain JSON data. Switch on `kind`. */
export type Outcome<R = Resource | undefined> =
  | Success<R>
  | Pending<R>
  | NeedsCorrection<R>
  | NeedsBuyer<R>
  | Unrecoverable<R>
  | Incompatible
  | NeedsAuth
  | Rejected
  | Conflict<R>
  | Unavailable
  | Unknown;
