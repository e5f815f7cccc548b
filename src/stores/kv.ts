import * as v from 'valibot';
import { toHex, utf8 } from '../journal/hash.ts';
import { isPlaced, readPage } from '../journal/record.ts';
import type { Store } from '../journal/store.ts';
import { checkOptions, hasMethods, optionError, rule, runtimeOption } from '../options.ts';
import { parseJson } from '../protocol/json.ts';
import { DAY, MINUTE, type Runtime, SECOND, systemRuntime } from '../runtime.ts';
import { type ListedKey, type Listing, stillListed } from './kv-listing.ts';
import { mergeEntries } from './kv-merge.ts';
import { memoryStore } from './memory.ts';
import { scopeOption } from './scope.ts';

/** The part of a Workers KV binding that the store uses. */
export interface KvNamespace {
  get(key: string): Promise<string | null>;
  put(
    key: string,
    value: string,
    options: { expirationTtl: number; metadata: unknown },
  ): Promise<unknown>;
  list(options: { prefix: string; cursor?: string }): Promise<{
    keys: ListedKey[];
    list_complete: boolean;
    cursor?: string;
  }>;
}

/** The options of `kvStore`. */
export interface KvStoreOptions {
  /** At least 32 characters, the same at every location. Changing it loses every record. */
  secret: string;
  /** Names the buyer. Only a keyed hash of it is stored. */
  scope: string;
  runtime?: Runtime;
}

const OptionsSchema = v.strictObject({
  secret: rule(
    'at least 32 characters: make one with `openssl rand -hex 32` and set it with `wrangler secret put`',
    (value) => typeof value === 'string' && value.length >= 32,
  ),
  scope: scopeOption,
  runtime: runtimeOption,
});

/** A name's entries expire together: if the first went alone, the rest could not be found. */
const CHAIN_LIFE = 60 * DAY;
/** Longer than KV serves a stale read or a lagging list. */
const STALE_MS = 5 * MINUTE;

/** Kept for the entry that records the order, which a location that missed it must not overwrite. */
const ORDER_SLOT = 0;

const EntrySchema = v.object({
  name: v.string(),
  id: v.string(),
  expiresAt: v.number(),
  value: v.unknown(),
});

/** What this isolate knows of a name: its entries as text, by slot. */
type Chain = (string | null)[];

// Locks and fresh writes are shared within an isolate, which KV's caches would otherwise hide.
const isolates = new WeakMap<KvNamespace, Store>();

/**
 * A store on Workers KV, which has no lock and serves stale reads. Keys are derived from `secret`,
 * so locations agree on them without talking. For payments, prefer `durableObjectStore`.
 */
export function kvStore(namespace: KvNamespace, options: KvStoreOptions): Store {
  if (!hasMethods('get', 'put', 'list')(namespace))
    throw optionError('the namespace', 'a KV binding');
  checkOptions(OptionsSchema, { secret: undefined, scope: undefined, ...(options as object) });
  const { secret, scope, runtime = systemRuntime } = options;
  const local = isolates.get(namespace) ?? memoryStore({ runtime });
  isolates.set(namespace, local);

  // Results are kept, and never promises, which die with the Worker request that made them.
  let hmacKey: CryptoKey | undefined;
  let scopePrefix: string | undefined;
  let lastPlace: { name: string; place: string } | undefined;

  async function derive(text: string): Promise<string> {
    const algorithm = { name: 'HMAC', hash: 'SHA-256' };
    hmacKey ??= await crypto.subtle.importKey('raw', utf8(secret), algorithm, false, ['sign']);
    return toHex(
      await crypto.subtle.sign('HMAC', hmacKey, utf8(`${JSON.stringify(scope)} ${text}`)),
    );
  }
  async function prefix(): Promise<string> {
    scopePrefix ??= `ucp-retry/${await derive('scope')}/`;
    return scopePrefix;
  }
  async function placeOf(name: string): Promise<string> {
    if (lastPlace?.name === name) return lastPlace.place;
    const place = `${await prefix()}${await derive(`name ${name}`)}/`;
    lastPlace = { name, place };
    return place;
  }

  async function readChain(place: string): Promise<Chain> {
    const own = ((await local.read(place)) ?? []) as Chain;
    const get = async (slot: number) => (await namespace.get(place + slot)) ?? own[slot] ?? null;
    const chain = await Promise.all([get(ORDER_SLOT), get(ORDER_SLOT + 1)]);
    while (chain.at(-1) !== null || chain.length <= own.length) chain.push(await get(chain.length));
    return chain.slice(0, -1);
  }

  /** Each write takes a slot of its own, since KV allows one write a second to a key. */
  async function append(
    place: string,
    chain: Chain,
    name: string,
    value: unknown,
    listMs: number,
  ): Promise<void> {
    const now = runtime.now();
    const earlier = entriesOf(chain);
    const expiresAt = earlier[0]?.expiresAt || now + CHAIN_LIFE;
    const id = runtime.uuid();
    const text = JSON.stringify({ name, id, expiresAt, value });
    const metadata: Listing = { id, replaces: earlier.at(-1)?.id, listUntil: now + listMs };
    const expirationTtl = Math.max(Math.ceil((expiresAt - now) / SECOND), 60);
    const isOrder = chain[ORDER_SLOT] === null && readPage(value)?.records.some(isPlaced);
    for (
      let slot = isOrder ? ORDER_SLOT : chain.length, tries = 1;
      ;
      slot = chain.length, tries++
    ) {
      try {
        await namespace.put(place + slot, text, { expirationTtl, metadata });
        chain[slot] = text;
        return;
      } catch (error) {
        // A 429 means that another location has just written this slot.
        if (!/\b429\b/.test(`${error}`) || tries > 8) throw error;
        chain[slot] = null;
      }
    }
  }
  const entriesOf = (chain: Chain) =>
    chain.flatMap((text) => {
      if (text === null) return [];
      const entry = v.safeParse(EntrySchema, parseJson(text));
      return entry.success ? entry.output : { name: '', id: '', expiresAt: 0, value: null };
    });
  const mergedValue = ([order = null, ...others]: Chain) =>
    mergeEntries(
      entriesOf([...others, order]).map(({ value }) => value),
      runtime.now(),
    );

  /** The chains that this store's locks have read, so that a write need not read again. */
  const held = new Map<string, { chain?: Chain }>();

  return {
    derive,
    async lock(name) {
      const place = await placeOf(name);
      const lock = await local.lock(place);
      if (!lock) return;
      const state: { chain?: Chain } = {};
      const remember = (chain: Chain) =>
        lock.write(chain, { keepMs: STALE_MS, listMs: STALE_MS, durable: false });
      held.set(name, state);
      return {
        async write(value, { listMs }) {
          state.chain ??= await readChain(place);
          const { chain } = state;
          if (!(await remember(chain))) return false;
          await append(place, chain, name, value, listMs);
          return remember(chain);
        },
        async release() {
          if (held.get(name) === state) held.delete(name);
          await lock.release();
        },
      };
    },
    async read(name) {
      const state = held.get(name);
      const chain = await readChain(await placeOf(name));
      if (state) state.chain = chain;
      return mergedValue(chain);
    },
    async list() {
      const start = await prefix();
      const keys: ListedKey[] = (await local.list())
        .map(([name]) => ({ name }))
        .filter(({ name }) => name.startsWith(start));
      for (let cursor: string | undefined, complete = false; !complete; ) {
        // An empty page may not be the last.
        const page = await namespace.list({ prefix: start, ...(cursor && { cursor }) });
        keys.push(...page.keys);
        cursor = page.cursor;
        complete = page.list_complete;
      }
      const places = new Set(
        stillListed(keys, runtime.now()).map((key) => key.slice(0, key.lastIndexOf('/') + 1)),
      );
      const chains = await Promise.all([...places].map(readChain));
      return chains.flatMap((chain): [string, unknown][] => {
        const name = entriesOf(chain).find((entry) => entry.name)?.name;
        return name ? [[name, mergedValue(chain)]] : [];
      });
    },
  };
}
