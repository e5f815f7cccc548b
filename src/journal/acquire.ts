import type { Runtime } from '../runtime.ts';
import type { Lock, Store } from './store.ts';

/** Runs a store's method within a time limit. `undefined` means that it threw, rejected or hung. */
export type AskStore = <T>(work: () => Promise<T>) => Promise<{ value: T } | undefined>;

/** In a box, so that a result of `undefined` is told apart from no result. */
export const boxed = async <T>(work: () => Promise<T>) => ({ value: await work() });

/** One try at a lock: `undefined` if the store failed, and no `value` if another holds it. */
export async function tryLock(
  ask: AskStore,
  store: Store,
  name: string,
): Promise<{ value: Lock | undefined } | undefined> {
  let abandoned = false;
  const result = await ask(async () => {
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
