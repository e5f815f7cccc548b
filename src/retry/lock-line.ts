import { boxed, lockPause, tryLock } from '../journal/acquire.ts';
import { within } from '../runtime.ts';
import type { Call } from './call.ts';

/** The least that a store is given, even when the call has been aborted or its time is up. */
const GRACE_MS = 500;

/** Asks the store. It gets half of the call's time at most, so that some is left for a read. */
export async function askInTime<T>(
  call: Call,
  work: () => Promise<T>,
): Promise<{ value: T } | undefined> {
  const { runtime } = call.connection;
  const { signal } = call.options;
  const half = (call.deadline - runtime.monotonic()) / 2;
  const ms = Math.min(call.policy.storeTimeoutMs, Math.max(half, GRACE_MS));
  const asked = boxed(work).catch((error) => {
    call.storeError = `${error}`;
    return undefined;
  });
  const result = await within(runtime, ms, asked, signal);
  return result ?? (signal?.aborted ? within(runtime, Math.min(ms, GRACE_MS), asked) : undefined);
}

/** Waits for the lock, behind this client's earlier calls, so that updates keep their order. */
export async function waitForLock(call: Call, name: string) {
  const { runtime, line, options } = call.connection;
  const since = runtime.monotonic();
  const calledAt = runtime.now();
  const ticket = { name, aliveAt: since };
  try {
    for (let waitingSince = Infinity; ; waitingSince = calledAt) {
      ticket.aliveAt = runtime.monotonic();
      // A cancelled Worker request leaves its ticket behind.
      for (const other of line) {
        if (ticket.aliveAt - other.aliveAt > call.policy.storeTimeoutMs + 1000) line.delete(other);
      }
      line.add(ticket);
      if ([...line].find((other) => other.name === name) === ticket) {
        const result = await tryLock((work) => askInTime(call, work), options.store, name);
        if (!result) return 'store_failed';
        if (result.value) return { lock: result.value, waitingSince };
      }
      const waitedMs = runtime.monotonic() - since;
      // The rest of the call is kept for reading the checkout.
      if (call.options.signal?.aborted || waitedMs > call.policy.deadlineMs * 0.75) return 'locked';
      await within(runtime, lockPause(runtime, waitedMs), undefined, call.options.signal);
    }
  } finally {
    line.delete(ticket);
  }
}
