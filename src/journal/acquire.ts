import { type Runtime, within } from '../runtime.ts';
import type { Lock, Store } from './store.ts';

/** Runs a store's method, which may throw, reject or hang. `undefined` means that it did. */
export const askStore = <T>(runtime: Runtime, ms: number, work: () => Promise<T>) =>
  within(runtime, ms, (async () => ({ value: await work() }))());

/** One try at a lock: `undefined` if the store failed, and no `value` if another holds it. */
export async function tryLock(
  runtime: Runtime,
  ms: number,
  store: Store,
  name: string,
): Promise<{ value: Lock | undefined } | undefined> {
  let abandoned = false;
  const result = await askStore(runtime, ms, async () => {
    const lock = await store.lock(name);
    // Nobody would release a lock that comes after the timeout.
    if (abandoned) await lock?.release();
    return lock;
  });
  abandoned = true;
  return result;
}

/** How long to pause before trying a held lock again. Jitter keeps a crowd from moving in step. */
export const lockPause = (runtime: Runtime, waitedMs: number): number =>
  Math.min(5 + waitedMs / 4, 200) * (0.5 + runtime.random());
