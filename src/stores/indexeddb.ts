import { get, promisifyRequest, set, type UseStore } from 'idb-keyval';
import * as v from 'valibot';
import { sha256 } from '../journal/hash.ts';
import type { Lock, Store } from '../journal/store.ts';
import { checkOptions, label } from '../options.ts';
import { DAY } from '../runtime.ts';

/** The options of `indexedDbStore`. */
export interface IndexedDbStoreOptions {
  /** Names the buyer, when several sign in to one browser. Only its hash is stored. */
  scope?: string;
}

interface Entry {
  scope: string;
  name: string;
  value: unknown;
  keepUntil: number;
  listUntil: number;
}

const DATABASE = 'ucp-retry';
const TABLE = 'records';
const INDEX = 'listUntil';

let connection: Promise<IDBDatabase> | undefined;

async function open(): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE);
  // One index serves both the list and the sweep, since each index slows every write.
  request.onupgradeneeded = () => request.result.createObjectStore(TABLE).createIndex(INDEX, INDEX);
  const database = await promisifyRequest(request);
  database.onversionchange = () => database.close();

  // A few hundred at a time, so that the sweep never holds up a payment.
  const table = database.transaction(TABLE, 'readwrite').objectStore(TABLE);
  const unlisted = table.index(INDEX).getAll(IDBKeyRange.upperBound(Date.now() - 2 * DAY), 300);
  unlisted.onsuccess = () => {
    for (const { scope, name, keepUntil } of unlisted.result as Entry[]) {
      if (keepUntil < Date.now()) table.delete(`${scope} ${name}`);
    }
  };
  return database;
}

/** idb-keyval's own store function can neither set durability nor reopen a dropped connection. */
const table =
  (durability: IDBTransactionDurability, mayBegin = () => true): UseStore =>
  async (mode, callback) => {
    const attempt = async () => {
      connection ??= open();
      const database = await connection;
      if (!mayBegin()) throw new Error('ucp-retry: the lock was released');
      const transaction = database.transaction(TABLE, mode, { durability });
      const result = callback(transaction.objectStore(TABLE));
      // Otherwise the commit waits for the request's result, which is one more round trip.
      transaction.commit();
      return result;
    };
    return attempt().catch(() => {
      // Safari drops connections without notice.
      connection = undefined;
      return attempt();
    });
  };

/** A store for browsers: records in IndexedDB, and Web Locks to hold tabs apart. */
export function indexedDbStore(options: IndexedDbStoreOptions = {}): Store {
  checkOptions(v.strictObject({ scope: v.optional(label) }), options);
  let scopeHash: Promise<string> | undefined;
  const scope = () => (scopeHash ??= sha256(`scope ${options.scope ?? ''}`));
  const keyOf = async (name: string) => `${await scope()} ${name}`;

  return {
    async lock(name) {
      const key = await keyOf(name);
      return new Promise<Lock | undefined>((resolve, reject) => {
        const released = navigator.locks.request(
          `${DATABASE} ${key}`,
          { ifAvailable: true },
          (granted) => {
            if (!granted) return resolve(undefined);
            let held = true;
            return new Promise<void>((letGo) =>
              resolve({
                async write(value, { keepMs, listMs, durable }) {
                  if (!held) return false;
                  const now = Date.now();
                  const entry: Entry = {
                    scope: await scope(),
                    name,
                    value,
                    keepUntil: now + keepMs,
                    listUntil: now + listMs,
                  };
                  // Transactions run in the order that they begin, so none can overtake a successor's.
                  await set(
                    key,
                    entry,
                    table(durable ? 'strict' : 'relaxed', () => held),
                  );
                  return true;
                },
                async release() {
                  held = false;
                  letGo();
                  await released;
                },
              }),
            );
          },
        );
        released.catch(reject);
      });
    },
    async read(name) {
      const entry = await get<Entry | null>(await keyOf(name), table('relaxed'));
      // A damaged entry must read as something, since absence would mean "never sent".
      return entry === undefined ? entry : (entry?.value ?? null);
    },
    async list() {
      const ours = await scope();
      const entries = await table('relaxed')('readonly', (store) =>
        promisifyRequest<Entry[]>(
          store.index(INDEX).getAll(IDBKeyRange.lowerBound(Date.now(), true)),
        ),
      );
      return entries
        .filter((entry) => entry.scope === ours)
        .map(({ name, value }) => [name, value ?? null]);
    },
  };
}
