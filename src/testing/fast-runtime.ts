import { type Runtime, systemRuntime } from '../runtime.ts';

/** Time that runs `speed` times faster than real time. Give the same one to client and business. */
export function fastRuntime(speed: number): Runtime {
  const epoch = systemRuntime.now();
  const start = systemRuntime.monotonic();
  const monotonic = () => (systemRuntime.monotonic() - start) * speed;
  return {
    ...systemRuntime,
    monotonic,
    now: () => Math.floor(epoch + monotonic()),
    timer: (callback, ms) => systemRuntime.timer(callback, ms / speed),
  };
}
