import * as v from 'valibot';
import {
  atLeast,
  callback,
  checkOptions,
  optionError,
  runtimeOption,
  signalOption,
  transportOption,
} from '../options.ts';
import type { Extensible } from '../protocol/resources.ts';
import { isLoopback, secureUrl } from '../protocol/url.ts';
import { type Runtime, systemRuntime } from '../runtime.ts';
import type { HttpOptions } from '../transports/http.ts';
import type { Transport } from '../transports/transport.ts';
import { isPublic, reachableFrom } from './address.ts';
import {
  type DiscoveryFailure,
  type Fetched,
  fetchProfile,
  transportFailure,
} from './fetch-profile.ts';
import { intersect, type Profile, readProfile } from './profile.ts';

export type { DiscoveryFailure };

/** The options of `discover`. */
export interface DiscoverOptions extends HttpOptions {
  /**
   * Your platform's profile document, or one for each version that you support. Without it, every
   * release that this package knows, and every capability of the business, counts as shared.
   */
  platform?: object | object[];
  /** `mcp()`, for a business that offers no REST. */
  transport?: Transport;
  /** For the whole discovery. Default 10 s. */
  timeoutMs?: number;
  signal?: AbortSignal;
  runtime?: Runtime;
}

/** A business that the platform can talk to. */
export interface Discovered {
  kind: 'success';
  /** The latest protocol version that both support. */
  version: string;
  /** The active capabilities, each with its version. */
  capabilities: Record<string, string>;
  endpoints: { rest?: string; mcp?: string };
  /** Spread this into `createClient`'s options. */
  clientOptions: { endpoint: string; transport?: Transport };
  /** The business's profile for `version`, as it was sent. */
  profile: Extensible;
}

/** How `discover` ended. Switch on `kind`. */
export type Discovery = Discovered | DiscoveryFailure;

const KNOWN_VERSIONS = ['2026-08-25', '2026-04-08', '2026-01-23', '2026-01-11'];
const FIRST_MCP_VERSION = '2026-04-08';

const OptionsSchema = v.strictObject({
  platform: v.optional(v.unknown()),
  transport: transportOption,
  timeoutMs: atLeast(1),
  signal: signalOption,
  fetch: callback,
  ky: callback,
  runtime: runtimeOption,
});

const incompatible = (code: DiscoveryFailure['code'], message: string): DiscoveryFailure => ({
  kind: 'incompatible',
  layer: 'negotiation',
  code,
  message,
});

/** Fetches a business's `/.well-known/ucp`, and negotiates a version, capabilities and an endpoint. */
export async function discover(
  origin: string | URL,
  options: DiscoverOptions = {},
): Promise<Discovery> {
  checkOptions(OptionsSchema, options);
  const { runtime = systemRuntime, timeoutMs = 10_000 } = options;
  const platform =
    options.platform &&
    [options.platform].flat().map((document) => {
      const profile = readProfile(document);
      if (!profile) throw optionError('platform', 'a UCP profile document, with a ucp.version');
      return profile;
    });

  const base = secureUrl(`${origin}`);
  if (!base || !(isPublic(base) || isLoopback(base))) {
    return transportFailure(
      'invalid_profile_url',
      'The origin must be a public HTTPS URL, or loopback.',
    );
  }
  const context = { ...options, runtime, deadline: runtime.monotonic() + timeoutMs };
  const current = await fetchProfile(new URL('/.well-known/ucp', base), context);
  if ('kind' in current) return current;

  const { otherVersions } = current.profile;
  const version = (platform?.map((profile) => profile.version) ?? KNOWN_VERSIONS)
    .filter((candidate) => candidate === current.profile.version || candidate in otherVersions)
    .sort()
    .at(-1);
  if (!version) {
    return incompatible(
      'version_unsupported',
      `No version is shared. The business is on ${current.profile.version}.`,
    );
  }

  let chosen: Fetched | DiscoveryFailure = current;
  if (version !== current.profile.version) {
    const url = reachableFrom(current.url, otherVersions[version]);
    if (!url)
      return transportFailure(
        'profile_malformed',
        `The profile for ${version} is not at a public HTTPS URL.`,
      );
    chosen = await fetchProfile(url, context);
    if ('kind' in chosen) return chosen;
    if (chosen.profile.version !== version) {
      return transportFailure(
        'profile_malformed',
        `The profile listed for ${version} declares ${chosen.profile.version}.`,
      );
    }
  }
  return negotiate(
    chosen,
    platform?.find((profile) => profile.version === version),
    options.transport,
  );
}

function negotiate(
  { url, profile, document }: Fetched,
  platform?: Profile,
  transport?: Transport,
): Discovery {
  const { version, bindings } = profile;
  const endpoints: Discovered['endpoints'] = {};
  for (const { transport: name, endpoint } of bindings) {
    if ((name !== 'rest' && name !== 'mcp') || !endpoint) continue;
    const target = reachableFrom(url, endpoint);
    if (!target)
      return transportFailure(
        'profile_malformed',
        `The ${name} endpoint is not a public HTTPS URL.`,
      );
    if (name === 'rest' || version >= FIRST_MCP_VERSION) endpoints[name] ??= target.href;
  }

  const capabilities = intersect(profile.capabilities, (platform ?? profile).capabilities);
  if (!Object.keys(capabilities).length) {
    return incompatible(
      'capabilities_incompatible',
      'The platform and the business share no capability.',
    );
  }

  const clientOptions = endpoints.rest
    ? { endpoint: endpoints.rest }
    : endpoints.mcp && transport && { endpoint: endpoints.mcp, transport };
  if (clientOptions) {
    const copy = structuredClone(document) as Extensible;
    return { kind: 'success', version, capabilities, endpoints, clientOptions, profile: copy };
  }
  if (endpoints.mcp) {
    return incompatible(
      'transport_unsupported',
      'The business offers only MCP. Pass transport: mcp().',
    );
  }
  return incompatible(
    'transport_unsupported',
    bindings.some((binding) => binding.transport === 'mcp') && version < FIRST_MCP_VERSION
      ? 'The business offers only the MCP binding of January 2026, which is not supported.'
      : 'The business offers no REST or MCP shopping endpoint.',
  );
}
