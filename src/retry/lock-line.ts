import { lockPause, tryLock } from '../journal/acquire.ts';
import { within } from '../runtime.ts';
import { boundsOf, type Call } from './call.ts';

/** Half of what is left at most, so that a hanging store leaves time to read the checkout. */
export function storeTimeout(call: Call): number {
  const { now, deadline } = boundsOf(call);
  return Math.min(call.policy.storeTimeoutMs, Math.max((deadline - now) / 2, 500));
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
        const result = await tryLock(runtime, storeTimeout(call), options.store, name);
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
