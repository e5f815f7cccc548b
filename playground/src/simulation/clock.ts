import type { Runtime } from 'ucp-retry';

/** A `Runtime` whose time moves only when it is told to. */
export interface Clock extends Runtime {
  /** Sets the time, and fires the timers that are due. */
  advanceTo(time: number): void;
  /** When the next timer is due, or `Infinity`. */
  nextAt(): number;
  sleep(ms: number): Promise<void>;
  /** Resolves once the work that timers and messages set off has run its course. */
  settled(): Promise<void>;
}

/** More turns than the longest chain of hashes and body reads between two uses of a timer. */
const QUIET_TURNS = 8;

/** Waits for a hash as well as a task, so that it slows down whenever the library's hashes do. */
async function turn(): Promise<void> {
  await crypto.subtle.digest('SHA-256', new Uint8Array(1));
  // A timeout would be throttled in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  port1.close();
}

export function manualClock(start: number, onTimer?: () => void): Clock {
  const timers = new Set<{ at: number; callback: () => void }>();
  let time = start;
  let changes = 0;
  let changesWhenSettled = 0;

  const timer: Runtime['timer'] = (callback, ms) => {
    const entry = { at: time + Math.ceil(Math.max(ms, 0)), callback };
    timers.add(entry);
    changes++;
    onTimer?.();
    return () => {
      if (timers.delete(entry)) changes++;
    };
  };

  return {
    now: () => time,
    monotonic: () => time - start,
    timer,
    random: Math.random,
    uuid: () => crypto.randomUUID(),
    online: () => true,
    sleep: (ms) => new Promise((resolve) => timer(resolve, ms)),
    nextAt: () => Math.min(...[...timers].map(({ at }) => at)),
    advanceTo(next) {
      time = next;
      for (const entry of [...timers].filter(({ at }) => at <= time).sort((a, b) => a.at - b.at)) {
        changes++;
        if (timers.delete(entry)) entry.callback();
      }
    },
    async settled() {
      // One turn always, since a message may have set off work that has used no timer yet.
      await turn();
      while (changesWhenSettled !== changes) {
        changesWhenSettled = changes;
        for (let count = 0; count < QUIET_TURNS; count++) await turn();
      }
    },
  };
}

/** Waits for `work`, but for no longer than `ms` of real time. */
export const atMost = (ms: number, work: Promise<unknown>): Promise<void> =>
  new Promise((resolve) => {
    const handle = setTimeout(resolve, ms);
    const finish = () => {
      clearTimeout(handle);
      resolve();
    };
    work.then(finish, finish);
  });
