import type { Store } from 'ucp-retry';
import type { HostLink } from './host-link.ts';

/** The real store, with the clock held still while it works. A `broken` one refuses every write. */
export function watchedStore(store: Store, { hold, send }: HostLink, broken: boolean): Store {
  return {
    read: (name) => hold(store.read(name)),
    list: () => hold(store.list()),
    async lock(name) {
      const lock = await hold(store.lock(name));
      if (!lock) return;
      send({ type: 'record', name });
      return {
        release: () => hold(lock.release()),
        write: (value, retention) =>
          broken
            ? Promise.reject(new DOMException('The disk is full.', 'QuotaExceededError'))
            : hold(lock.write(value, retention)),
      };
    },
  };
}
