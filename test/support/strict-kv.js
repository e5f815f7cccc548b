const STALE_MS = 60_000;

/**
 * Production's rules on top of a KV namespace, which local KV does not model: each location caches
 * reads and misses for a minute and sees others' writes a minute late, a key takes one write a
 * second, the TTL floor is 60 s, and lists lag, come in pages and may have empty ones.
 */
export function strictKv(backing, { now = Date.now, seesOwnWrites = true } = {}) {
  const history = new Map();
  const kv = { puts: [], limited: 0, staleReads: 0 };

  kv.location = () => {
    const cache = new Map();
    return {
      async get(key) {
        const latest = await backing.get(key);
        let cached = cache.get(key);
        if (!cached || now() - cached.at >= STALE_MS) {
          const writes = history.get(key) ?? [];
          const settled = writes.findLast(
            ({ at, by }) => now() - at >= STALE_MS || (by === cache && seesOwnWrites),
          );
          cached = {
            at: now(),
            value: settled === writes.at(-1) ? latest : (settled?.value ?? null),
          };
          cache.set(key, cached);
        }
        if (cached.value !== latest) kv.staleReads++;
        return cached.value;
      },
      async put(key, value, options) {
        if (new TextEncoder().encode(key).length > 512)
          throw new Error('KV PUT failed: 414 Key too long');
        if (options?.expirationTtl < 60)
          throw new Error('KV PUT failed: 400 Invalid expiration_ttl');
        const writes = history.get(key) ?? [];
        if (now() - writes.at(-1)?.at < 1000) {
          kv.limited++;
          throw new Error('KV PUT failed: 429 Too Many Requests');
        }
        history.set(key, [...writes, { at: now(), value, by: cache }]);
        kv.puts.push({ key, value, ...options });
        await backing.put(key, value, options);
        if (seesOwnWrites) cache.set(key, { at: now(), value });
      },
      async list({ prefix, cursor = '0' }) {
        const { keys } = await backing.list({ prefix });
        const visible = keys.filter(({ name }) => !(now() - history.get(name)?.[0].at < STALE_MS));
        const page = Number(cursor);
        const complete = page >= visible.length;
        return {
          keys: page % 2 ? visible.slice(page - 1, page + 1) : [],
          list_complete: complete,
          cursor: complete ? undefined : `${page + 1}`,
        };
      },
    };
  };
  return kv;
}

/** A KV namespace in a Map, for runtimes that have no real one. */
export function mapKv(now = Date.now) {
  const values = new Map();
  const live = (key) => values.get(key)?.expiresAt > now();
  return {
    get: async (key) => (live(key) ? values.get(key).value : null),
    put: async (key, value, { expirationTtl, metadata }) =>
      void values.set(key, { value, metadata, expiresAt: now() + expirationTtl * 1000 }),
    list: async ({ prefix }) => ({
      keys: [...values.keys()]
        .filter((key) => key.startsWith(prefix) && live(key))
        .sort()
        .map((name) => ({ name, metadata: values.get(name).metadata })),
      list_complete: true,
    }),
  };
}
