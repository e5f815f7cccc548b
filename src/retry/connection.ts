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
  /** The value of the `UCP-Agent` header. */
  agent: string;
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

/** A query may name the shop, or hold an API key, so only a 32-bit checksum of it is stored. */
function storable({ origin, pathname, search }: URL): string {
  const checksum = [...search].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) >>> 0, 0);
  return origin + pathname.replace(/\/$/, '') + (search && `?${checksum}`);
}

export function connect(options: ClientOptions): Connection {
  const { transport = rest, runtime = systemRuntime } = options;
  const url = new URL(options.endpoint);
  const profile = new URL(options.profile);
  return {
    options,
    runtime,
    channel: transport.connect(url, profile.href),
    origin: url.origin,
    route: { endpoint: storable(url), transport: transport.name, profile: storable(profile) },
    agent: `profile=${JSON.stringify(profile.href)}`,
    headers: toHeaders(options.headers),
    holdUntil: 0,
    line: new Set(),
  };
}
