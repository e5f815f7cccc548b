import type { Operation } from '../protocol/operations.ts';
import type { Payload } from '../protocol/payload.ts';
import type { Reply, Verdict } from '../protocol/verdict.ts';

/** One HTTP request. Header names are in lower case. */
export interface WireRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
}

/** A request, with the way to read its reply. */
export interface Wire extends WireRequest {
  /** For a stream that may stay open: returns a function that is fed chunks until it finds the body. */
  scan?(headers: Headers): ((chunk: string) => unknown) | undefined;
  /** Takes the transport's envelope off the reply. */
  unwrap?(reply: Reply): Reply;
}

/** What a transport turns into a request. Equal envelopes with a key must give equal bodies. */
export interface Envelope {
  operation: Operation;
  id?: string;
  payload?: Payload;
  /** The idempotency key. Reads have none. */
  key?: string;
  requestId: string;
}

/** One client's use of a transport. */
export interface Channel {
  encode(envelope: Envelope): Wire;
  /** Runs before each request, and may make requests of its own. A verdict means that it failed. */
  ready?(exchange: (wire: Wire) => Promise<Verdict>): Promise<Verdict | undefined>;
}

/** A way to carry operations. Every transport shares one classifier, loop and journal. */
export interface Transport {
  /** Stored in records, since an operation never changes transport midway. */
  name: string;
  connect(endpoint: URL, profile: string): Channel;
  /** Takes the envelope off a whole reply, for `classify`. */
  unwrap?(reply: Reply): Reply;
}
