import { DurableObject } from 'cloudflare:workers';
import * as v from 'valibot';
import { sha256 } from '../journal/hash.ts';
import type { Retention, Store } from '../journal/store.ts';
import { checkOptions, hasMethods, optionError } from '../options.ts';
import { parseJson } from '../protocol/json.ts';
import { HOUR, systemRuntime } from '../runtime.ts';
import { isFreeFor, keepLease, LEASE_MS, type Lease } from './lease.ts';
import { scopeOption } from './scope.ts';

/** The part of a Durable Object's storage that the journal uses. */
interface Storage {
  sql: { exec<Row>(query: string, ...bindings: unknown[]): { toArray(): Row[] } };
  getAlarm(): Promise<number | null>;
  setAlarm(time: number): Promise<void>;
  deleteAll(): Promise<void>;
}

const TABLES = `
  CREATE TABLE IF NOT EXISTS records (
    name TEXT PRIMARY KEY, json TEXT NOT NULL, keep_until INTEGER NOT NULL, list_until INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS records_by_list_until ON records (list_until);
  CREATE TABLE IF NOT EXISTS leases (
    name TEXT PRIMARY KEY, holder TEXT NOT NULL, until INTEGER NOT NULL, turn INTEGER NOT NULL
  ) WITHOUT ROWID;`;

/**
 * One buyer's records. Export it from your Worker, and bind it with a `new_sqlite_classes`
 * migration. Only `durableObjectStore` should call its methods.
 */
export class UcpJournal extends DurableObject {
  readonly #storage: Storage;
  #hasTables = false;

  constructor(...args: ConstructorParameters<typeof DurableObject>) {
    super(...args);
    this.#storage = (args[0] as unknown as { storage: Storage }).storage;
  }

  #query<Row>(query: string, ...bindings: unknown[]): Row[] {
    if (!this.#hasTables) this.#storage.sql.exec(TABLES);
    this.#hasTables = true;
    return this.#storage.sql.exec<Row>(query, ...bindings).toArray();
  }

  #lease(name: string) {
    return this.#query<Lease & { turn: number }>('SELECT * FROM leases WHERE name = ?', name)[0];
  }

  /** Makes sure that the sweep runs by `time`. */
  async #sweepBy(time: number): Promise<void> {
    if (((await this.#storage.getAlarm()) ?? Infinity) > time) await this.#storage.setAlarm(time);
  }

  // No method awaits between its check and its change, so requests cannot interleave there.

  /** The stored value comes with the lease, which saves a round trip. */
  async acquire(name: string, holder: string): Promise<{ json: string | null } | null> {
    const now = Date.now();
    if (!isFreeFor(this.#lease(name), holder, now)) return null;
    if (!this.renew(name, holder)) {
      this.#query('REPLACE INTO leases VALUES (?, ?, ?, 0)', name, holder, now + LEASE_MS);
    }
    const json = this.read(name);
    await this.#sweepBy(now + 49 * HOUR);
    return { json };
  }

  renew(name: string, holder: string): boolean {
    const renewal = 'UPDATE leases SET until = ? WHERE name = ? AND holder = ? RETURNING name';
    return this.#query(renewal, Date.now() + LEASE_MS, name, holder).length > 0;
  }

  async write(
    name: string,
    holder: string,
    turn: number,
    json: string,
    retention: Retention,
  ): Promise<boolean> {
    const lease = this.#lease(name);
    if (lease?.holder !== holder) return false;
    // A repeated or delayed call must not undo a later one.
    if (turn <= lease.turn) return true;
    const now = Date.now();
    const keepUntil = now + retention.keepMs;
    this.#query('UPDATE leases SET until = ?, turn = ? WHERE name = ?', now + LEASE_MS, turn, name);
    this.#query(
      'REPLACE INTO records VALUES (?, ?, ?, ?)',
      name,
      json,
      keepUntil,
      now + retention.listMs,
    );
    await this.#sweepBy(keepUntil);
    return true;
  }

  release(name: string, holder: string): void {
    this.#query('DELETE FROM leases WHERE name = ? AND holder = ?', name, holder);
  }

  read(name: string): string | null {
    const query = 'SELECT json FROM records WHERE name = ? AND keep_until > ?';
    return this.#query<{ json: string }>(query, name, Date.now())[0]?.json ?? null;
  }

  list(): { name: string; json: string }[] {
    return this.#query('SELECT name, json FROM records WHERE list_until > ?', Date.now());
  }

  override async alarm(): Promise<void> {
    const now = Date.now();
    this.#query('DELETE FROM records WHERE keep_until <= ?', now);
    this.#query('DELETE FROM leases WHERE until <= ?', now);
    const next = this.#query<{ time: number | null }>(
      'SELECT min(time) AS time FROM (SELECT keep_until AS time FROM records UNION ALL SELECT until FROM leases)',
    )[0]?.time;
    // At most hourly, however many records expire.
    if (next) return this.#storage.setAlarm(Math.max(next, now + HOUR));
    // An object with empty tables is still billed for them.
    await this.#storage.deleteAll();
    this.#hasTables = false;
  }
}

type Methods = 'acquire' | 'renew' | 'write' | 'release' | 'read' | 'list';
type Stub = {
  [Name in Methods]: (
    ...args: Parameters<UcpJournal[Name]>
  ) => Promise<Awaited<ReturnType<UcpJournal[Name]>>>;
};

/** A Durable Object binding whose class is `UcpJournal`. */
export interface JournalNamespace {
  idFromName(name: string): unknown;
  get(id: never): unknown;
}

/** A store for Workers with real exclusion: one Durable Object for each `scope`, which names the buyer. */
export function durableObjectStore(namespace: JournalNamespace, options: { scope: string }): Store {
  if (!hasMethods('idFromName', 'get')(namespace)) {
    throw optionError('the namespace', 'a Durable Object binding whose class is UcpJournal');
  }
  checkOptions(v.object({ scope: scopeOption }), { scope: options?.scope });
  let scopeHash: string | undefined;
  /** Values that came with a lease and have not been read yet. */
  const handed = new Map<string, string | null>();

  /** A stub is broken after an exception and belongs to one request, so each call makes its own. */
  async function ask<T>(question: (stub: Stub) => Promise<T>): Promise<T> {
    scopeHash ??= await sha256(`scope ${options.scope}`);
    const id = namespace.idFromName(scopeHash);
    const attempt = async () => question(namespace.get(id as never) as Stub);
    return attempt().catch((error) => (error?.overloaded ? Promise.reject(error) : attempt()));
  }

  return {
    async lock(name) {
      const holder = systemRuntime.uuid();
      const granted = await ask((stub) => stub.acquire(name, holder));
      if (!granted) return;
      handed.set(name, granted.json);
      return keepLease(systemRuntime, {
        renew: () => ask((stub) => stub.renew(name, holder)),
        write(value, retention, turn) {
          handed.delete(name);
          return ask((stub) => stub.write(name, holder, turn, JSON.stringify(value), retention));
        },
        release() {
          handed.delete(name);
          return ask((stub) => stub.release(name, holder));
        },
      });
    },
    async read(name) {
      const known = handed.get(name);
      handed.delete(name);
      const json = known === undefined ? await ask((stub) => stub.read(name)) : known;
      return json === null ? undefined : parseJson(json);
    },
    async list() {
      const rows = await ask((stub) => stub.list());
      return rows.map(({ name, json }) => [name, parseJson(json)]);
    },
  };
}
