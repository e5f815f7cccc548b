import type { ClientOptions } from '../options.ts';
import { toHeaders } from '../options.ts';
import type { Verdict } from '../protocol/verdict.ts';
import { type Runtime, systemRuntime } from '../runtime.ts';
import { rest } from '../transports/rest.ts';
import type { Channel } from '../transports/transport.ts';
import type { Ending } from './conclude.ts';

/** What the client last saw of a checkout. */
export interface Seen extends Pick<Verdict, 'id' | 'state' | 'continueUrl'> {
  /** On the monotonic clock. */
  expiresAt?: number;
}

/** What the calls of one client share. */
export interface Connection {
  options: ClientOptions;
  runtime: Runtime;
  channel: Channel;
  origin: string;
  /** Where an operation goes and in whose name. A key is only ever resent the same way. */
  route: { endpoint: string; transport: string; profile: string };
  headers: Record<string, string>;
  /** A wait that the business asked of one call holds the others back too. */
  holdUntil: number;
  seen?: Seen;
  /** The latest refresh of the credentials. */
  refresh?: { headers: Promise<HeadersInit | undefined>; pending: boolean };
  /** Calls waiting for a lock, in the order that they were made. */
  line: Set<{ name: string; aliveAt: number }>;
  /** Records hold no message text, so the second of two overlapping calls gets it from here. */
  lastAnswer?: { keyHash: string; ending: Ending };
}

export function connect(options: ClientOptions): Connection {
  const { transport = rest, runtime = systemRuntime } = options;
  const url = new URL(options.endpoint);
  const profile = new URL(options.profile).href;
  return {
    options,
    runtime,
    channel: transport.connect(url, profile),
    origin: url.origin,
    // Without the query, which may hold an API key.
    route: {
      endpoint: url.origin + url.pathname.replace(/\/$/, ''),
      transport: transport.name,
      profile,
    },
    headers: toHeaders(options.headers),
    holdUntil: 0,
    line: new Set(),
  };
}
