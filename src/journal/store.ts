/** How a store should keep one value. */
export interface Retention {
  /** The value must last this long. After that the store should drop it. */
  keepMs: number;
  /** `list` must return the value for this long. After that it may leave it out. */
  listMs: number;
  /** The value must survive a crash once the write resolves, and must not be evicted early. */
  durable: boolean;
}

/** The sole right to write one name. It must end by itself if its holder dies. */
export interface Lock {
  /** Stores a JSON value. Resolves to false, storing nothing, if the lock is no longer held. */
  write(value: unknown, retention: Retention): Promise<boolean>;
  /** May be called more than once. */
  release(): Promise<void>;
}

/**
 * Where one buyer's records live. Check your own with `storeContract` from `ucp-retry/testing`.
 * A method may reject or hang: the client bounds every wait.
 */
export interface Store {
  /** Takes the lock on a name without waiting. Resolves to `undefined` while another holds it. */
  lock(name: string): Promise<Lock | undefined>;
  /** The last value written, or `undefined` if there is none. */
  read(name: string): Promise<unknown>;
  list(): Promise<[name: string, value: unknown][]>;
  /**
   * Only for a store whose lock does not reach every process: a keyed hash of `text`, as 64 hex
   * digits, that is the same everywhere. The client then derives its keys and does not draw them.
   */
  derive?(text: string): Promise<string>;
}
