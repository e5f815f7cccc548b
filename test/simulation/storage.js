import { memoryStore } from 'ucp-retry';
import { kvStore } from 'ucp-retry/kv';
import { mapKv, strictKv } from '../support/strict-kv.js';
import { never } from './world.js';

const BROKEN = new Error('The store failed');

/**
 * The buyer's store, with faults. With `locks` a crash frees the lock at once, as Web Locks do;
 * with `lease` it must run out, as on a Durable Object; `kv` is kvStore on production's rules.
 */
export function createStorage(world, plan) {
  const writes = [];
  const { now } = world.runtime;
  const kv = plan.store === 'kv' && strictKv(mapKv(now), { now, seesOwnWrites: plan.seed % 4 > 0 });
  const locations = kv && [kv.location(), kv.location(), kv.location()];
  // A lease's renewals belong to the process that took it, and so die and freeze with it.
  const renewals =
    plan.store === 'lease'
      ? (callback, ms) => world.current.runtime.timer(callback, ms)
      : world.timer;
  const shared = memoryStore({ runtime: { ...world.runtime, timer: renewals } });
  let steps = 0;

  function storeFor(tab, location) {
    // A copy of the binding stands for a new isolate.
    const store = kv
      ? kvStore(
          { ...locations[location] },
          { secret: 's'.repeat(32), scope: 'buyer', runtime: tab.runtime },
        )
      : shared;

    async function faulty(work) {
      if (!tab.step()) return never();
      const step = steps++;
      const fault =
        !world.calm && plan.storeFaults.find((it) => step >= it.step && step < it.step + it.times);
      if (fault) tab.storeFailedAt = world.time;
      if (fault?.kind === 'fail') throw BROKEN;
      if (fault?.kind === 'hang') return never();
      if (fault?.kind === 'slow') await world.sleep(fault.slowMs);
      world.current = tab;
      const result = await work();
      await world.sleep(2);
      await tab.wake();
      if (fault?.kind === 'fail_after') throw BROKEN;
      return result;
    }

    return {
      derive: store.derive,
      read: (name) => faulty(() => store.read(name)),
      list: () => faulty(() => store.list()),
      lock: (name) =>
        faulty(async () => {
          const lock = await store.lock(name);
          if (!lock) return;
          if (plan.store === 'locks') tab.crashed.then(lock.release);
          // A lock that its holder never heard of, or failed to release, must not last for ever.
          world.timer(lock.release, 120_000);
          return {
            release: () => faulty(lock.release),
            write: (value, retention) =>
              faulty(async () => {
                const written = await lock.write(value, retention);
                if (written)
                  writes.push({
                    tab,
                    at: world.time,
                    json: JSON.stringify(value),
                    durable: retention.durable,
                  });
                return written;
              }),
          };
        }),
    };
  }
  return { storeFor, writes, kv };
}
