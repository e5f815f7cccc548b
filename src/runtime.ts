/** The one seam for time and randomness. Replace it to run tests and demos fast. */
export interface Runtime {
  /** Epoch milliseconds. Only for times that outlive a call, since this clock can jump. */
  now(): number;
  /** Milliseconds on a clock that never jumps. */
  monotonic(): number;
  /** Calls back once, no sooner than `ms` from now. Returns a function that cancels it. */
  timer(callback: () => void, ms: number): () => void;
  /** A number in [0, 1), for jitter. */
  random(): number;
  /** A UUID v4. Idempotency keys come from here, so it must be unguessable. */
  uuid(): string;
  /** False while the device knows that it has no network. */
  online(): boolean;
  /** True where `fetch` resends by itself when a connection drops, as a browser's does. */
  resends?(): boolean;
}

/** The real clock, timers and randomness. */
export const systemRuntime: Runtime = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  timer(callback, ms) {
    // Node may fire up to a millisecond early.
    const handle = setTimeout(callback, Math.max(Math.ceil(ms), 0) + 1);
    return () => clearTimeout(handle);
  },
  random: () => Math.random(),
  uuid: () => crypto.randomUUID(),
  online: () => globalThis.navigator?.onLine !== false,
  // Node and workerd have a navigator too, but only a browser's has `onLine`.
  resends: () => globalThis.navigator?.onLine !== undefined,
};

export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

/**
 * What `work` resolves to, or `undefined` if it rejects, outlasts `ms` or is aborted.
 * With no work, it is an abortable sleep.
 */
export function within<T>(
  runtime: Runtime,
  ms: number,
  work?: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const settle = (value?: T) => {
      cancelTimer();
      signal?.removeEventListener('abort', giveUp);
      resolve(value);
    };
    const giveUp = () => settle();
    const cancelTimer = runtime.timer(giveUp, ms);
    signal?.addEventListener('abort', giveUp);
    work?.then(settle, giveUp);
    if (signal?.aborted) giveUp();
  });
}
