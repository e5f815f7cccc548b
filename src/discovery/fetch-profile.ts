import { isTooDeep } from '../protocol/json.ts';
import type { Layer } from '../protocol/verdict.ts';
import { DAY, MINUTE, type Runtime, SECOND, within } from '../runtime.ts';
import { type HttpOptions, noReply, sendWire } from '../transports/http.ts';
import { type Profile, readProfile } from './profile.ts';

/** Why a business cannot be used. */
export interface DiscoveryFailure {
  /** `unavailable` may pass, `rejected` will not, and `incompatible` means nothing in common. */
  kind: 'unavailable' | 'rejected' | 'incompatible';
  layer: Layer;
  code:
    | 'invalid_profile_url'
    | 'profile_unreachable'
    | 'profile_malformed'
    | 'version_unsupported'
    | 'capabilities_incompatible'
    | 'transport_unsupported';
  /** The cause in one sentence, for a developer. */
  message: string;
}

export const transportFailure = (
  code: DiscoveryFailure['code'],
  message: string,
  kind: DiscoveryFailure['kind'] = 'rejected',
): DiscoveryFailure => ({ kind, layer: 'transport', code, message });

export interface Fetched {
  url: URL;
  profile: Profile;
  document: unknown;
  expiresAt: number;
}

export interface FetchContext extends HttpOptions {
  runtime: Runtime;
  signal?: AbortSignal;
  /** On the monotonic clock. */
  deadline: number;
}

const MAX_PROFILE_BYTES = 256 << 10;
const MAX_CACHED = 100;

// One cache for each way of fetching, since two of them may see different networks.
const caches = new WeakMap<object, Map<string, Fetched>>();

function freshFor(headers: Headers): number {
  const control = headers.get('cache-control') ?? '';
  const maxAge = /no-store|no-cache/i.test(control)
    ? 0
    : /(?:^|[\s,])max-age="?(\d+)/i.exec(control)?.[1];
  const seconds = Number(maxAge ?? 0) - Math.max(Number(headers.get('age')) || 0, 0);
  return Math.min(Math.max(seconds * SECOND, MINUTE), DAY);
}

export async function fetchProfile(
  url: URL,
  context: FetchContext,
): Promise<Fetched | DiscoveryFailure> {
  const { runtime, signal } = context;
  const owner = context.fetch ?? context.ky ?? caches;
  const cache = caches.get(owner) ?? new Map<string, Fetched>();
  caches.set(owner, cache);
  const cached = cache.get(url.href);
  if (cached && cached.expiresAt > runtime.now()) return cached;

  const controller = new AbortController();
  const wire = { method: 'GET', url: url.href, headers: { accept: 'application/json' } };
  const arrival = signal?.aborted
    ? undefined
    : sendWire(context, wire, MAX_PROFILE_BYTES, controller.signal);
  const { status, headers, body, failure } =
    (await within(runtime, context.deadline - runtime.monotonic(), arrival, signal)) ??
    noReply(signal?.aborted ? 'aborted' : 'timeout');
  if (failure) controller.abort();

  const ok = status > 199 && status < 300;
  if (ok && failure === 'reply_too_large') {
    return transportFailure('profile_malformed', 'The profile is larger than 256 KiB.');
  }
  if (!ok || failure) {
    const redirected = !failure && status < 400;
    const cause = failure ?? (redirected ? 'a redirect, which is not followed' : `HTTP ${status}`);
    const mayPass = failure || status > 499 || status === 408 || status === 429;
    return transportFailure(
      'profile_unreachable',
      `The profile could not be fetched: ${cause}.`,
      mayPass ? 'unavailable' : 'rejected',
    );
  }
  const profile = !isTooDeep(body) && readProfile(body);
  if (!profile) {
    const cause =
      typeof body === 'string' ? 'is not JSON' : 'has no ucp.version date, or nests too deeply';
    return transportFailure('profile_malformed', `The profile ${cause}.`);
  }

  const fetched = { url, profile, document: body, expiresAt: runtime.now() + freshFor(headers) };
  cache.delete(url.href);
  cache.set(url.href, fetched);
  if (cache.size > MAX_CACHED) cache.delete(cache.keys().next().value as string);
  return fetched;
}
