import * as v from 'valibot';
import { lenient } from '../protocol/body.ts';
import { isObject } from '../protocol/json.ts';
import { secureUrl } from '../protocol/url.ts';

const version = v.pipe(v.string(), v.regex(/^\d{4}-\d\d-\d\d$/));

const CapabilitySchema = v.object({
  name: v.string(),
  version,
  schema: lenient(v.string()),
  extends: lenient(v.union([v.string(), v.array(v.string())])),
});

const ProfileSchema = v.object({
  ucp: v.object({
    version,
    supported_versions: lenient(v.record(v.string(), v.unknown())),
    services: lenient(v.record(v.string(), v.unknown())),
    capabilities: v.optional(v.unknown()),
  }),
});

type Capability = v.InferOutput<typeof CapabilitySchema>;

/** What negotiation needs of a profile, in one shape for all releases. */
export interface Profile {
  version: string;
  /** The URL of the profile for each other version. */
  otherVersions: Record<string, unknown>;
  /** The shopping service's bindings. */
  bindings: { transport: string; endpoint: unknown }[];
  capabilities: Capability[];
}

export function readProfile(document: unknown): Profile | undefined {
  const { success, output } = v.safeParse(ProfileSchema, document);
  if (!success) return;
  const { capabilities, services, supported_versions = {} } = output.ucp;

  // January releases list capabilities in an array, and name each transport as a field.
  const entries: unknown[] = Array.isArray(capabilities)
    ? capabilities
    : Object.entries(isObject(capabilities) ? capabilities : {}).flatMap(([name, versions]) =>
        [versions]
          .flat()
          .filter(isObject)
          .map((entry) => ({ ...entry, name })),
      );
  const bindings = [services?.['dev.ucp.shopping']]
    .flat()
    .filter(isObject)
    .flatMap((service) =>
      typeof service.transport === 'string'
        ? { transport: service.transport.toLowerCase(), endpoint: service.endpoint }
        : Object.entries(service).flatMap(([transport, binding]) =>
            isObject(binding) ? { transport, endpoint: binding.endpoint } : [],
          ),
    );
  return {
    version: output.ucp.version,
    otherVersions: supported_versions,
    bindings,
    capabilities: entries.flatMap((entry) => {
      const capability = v.safeParse(CapabilitySchema, entry);
      return capability.success ? capability.output : [];
    }),
  };
}

/** The specification's authority binding: a schema's host must own the capability's name. */
function isBound({ name, schema }: Capability): boolean {
  if (schema === undefined) return true;
  const url = secureUrl(schema);
  const labels = url?.protocol === 'https:' ? url.hostname.replace(/\.$/, '').split('.') : [];
  return labels.length > 1 && `${name}.`.startsWith(`${labels.reverse().join('.')}.`);
}

/** The specification's intersection: the latest shared version of each capability, by name. */
export function intersect(business: Capability[], platform: Capability[]): Record<string, string> {
  const offered = new Set(platform.map(({ name, version }) => `${version} ${name}`));
  const shared = new Map<string, Capability>();
  for (const capability of business) {
    const { name, version } = capability;
    const isLater = version > (shared.get(name)?.version ?? '');
    if (isLater && offered.has(`${version} ${name}`) && isBound(capability))
      shared.set(name, capability);
  }
  for (let size = -1; size !== shared.size; ) {
    size = shared.size;
    for (const [name, capability] of shared) {
      const parents = [capability.extends ?? []].flat();
      if (parents.length && !parents.some((parent) => shared.has(parent))) shared.delete(name);
    }
  }
  return Object.fromEntries([...shared].map(([name, { version }]) => [name, version]));
}
