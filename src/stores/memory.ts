import * as v from 'valibot';
import type { Store } from '../journal/store.ts';
import { atLeast, checkOptions, runtimeOption } from '../options.ts';
import { type Runtime, systemRuntime } from '../runtime.ts';
import { isFreeFor, keepLease, LEASE_MS, type Lease } from './lease.ts';

/** The options of `memoryStore`. */
export interface MemoryStoreOptions {
  /**
   * Default 10,000. When the store is full, the oldest finished records make room.
   * One in doubt is never evicted: the write fails instead.
   */
  maxRecords?: number;
  runtime?: Runtime;
}

interface Entry {
  json: string;
  keepUntil: number;
  listUntil: number;
}

/** A store in this process's memory, for tests and scripts. Its keys die with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  checkOptions(v.strictObject({ maxRecords: atLeast(1), runtime: runtimeOption }), options);
  const { maxRecords = 10_000, runtime = systemRuntime } = options;
  const durable = new Map<string, Entry>();
  const evictable = new Map<string, Entry>();
  // Leases, and not a queue of promises: a cancelled Worker request never releases its lock.
  const leases = new Map<string, Lease>();
  let holders = 0;

  function makeRoom() {
    const isFull = (share = 1) => durable.size + evictable.size >= maxRecords * share;
    if (!isFull()) return;
    // A hundredth at a time, since finding a Map's first entry walks past all that were deleted.
    for (const name of evictable.keys()) {
      if (!isFull(0.99)) break;
      evictable.delete(name);
    }
    if (!isFull()) return;
    for (const [name, { keepUntil }] of durable)
      if (keepUntil <= runtime.now()) durable.delete(name);
    if (isFull())
      throw new Error('ucp-retry: the memory store is full of records that it must keep');
  }

  return {
    async lock(name) {
      const holder = `${++holders}`;
      if (!isFreeFor(leases.get(name), holder, runtime.monotonic())) return;
      const lease = { holder, until: 0 };
      const holds = () => leases.get(name) === lease;
      const renew = () => {
        lease.until = runtime.monotonic() + LEASE_MS;
        return holds();
      };
      leases.set(name, lease);
      renew();
      return keepLease(runtime, {
        renew,
        release: () => holds() && leases.delete(name),
        write(value, retention) {
          if (!renew()) return false;
          const now = runtime.now();
          const json = JSON.stringify(value);
          if (!durable.delete(name) && !evictable.delete(name)) makeRoom();
          (retention.durable ? durable : evictable).set(name, {
            json,
            keepUntil: now + retention.keepMs,
            listUntil: now + retention.listMs,
          });
          return true;
        },
      });
    },
    async read(name) {
      const entry = durable.get(name) ?? evictable.get(name);
      return entry && entry.keepUntil > runtime.now() ? JSON.parse(entry.json) : undefined;
    },
    async list() {
      const now = runtime.now();
      return [...durable, ...evictable]
        .filter(([, { listUntil }]) => listUntil > now)
        .map(([name, { json }]) => [name, JSON.parse(json)]);
    },
  };
}
