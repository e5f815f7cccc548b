import { onTestFinished } from 'vitest';

// Work that the platform does off the event loop must end before virtual time moves on.
let busy = 0;
function track(owner, name, patienceMs = 30_000) {
  const original = owner[name];
  owner[name] = function (...args) {
    const work = original.apply(this, args);
    let pending = true;
    const end = () => {
      if (pending) busy--;
      pending = false;
      clearTimeout(timer);
    };
    const timer = setTimeout(end, patienceMs);
    busy++;
    work.then(end, end);
    return work;
  };
}
for (const name of ['digest', 'sign', 'verify', 'importKey', 'generateKey', 'exportKey'])
  track(crypto.subtle, name);
for (const { prototype } of [Request, Response])
  for (const name of ['text', 'json', 'arrayBuffer']) track(prototype, name);
// A body that stalls on purpose never ends.
track(ReadableStreamDefaultReader.prototype, 'read', 1000);

const turn = () =>
  new Promise((resolve) => {
    if (typeof document === 'undefined') return (globalThis.setImmediate ?? setTimeout)(resolve);
    // A nested setTimeout takes 4 ms in a browser.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });

/** A runtime whose clock jumps to the next timer whenever nothing else can happen. */
export function virtualTime() {
  const timers = new Set();
  let elapsed = 0;
  let epoch = Date.UTC(2027, 0, 1);
  let pumping = false;
  let finished = false;
  onTestFinished(() => {
    finished = true;
  });

  async function pump() {
    pumping = true;
    for (let idle = 0; timers.size && !finished; ) {
      await turn();
      idle = busy ? 0 : idle + 1;
      if (idle < 4 || !timers.size) continue;
      idle = 0;
      const next = [...timers].reduce((first, timer) => (timer.at < first.at ? timer : first));
      timers.delete(next);
      elapsed = Math.max(elapsed, next.at);
      next.callback();
    }
    pumping = false;
  }

  const runtime = {
    now: () => Math.floor(epoch + elapsed),
    monotonic: () => elapsed,
    timer(callback, ms) {
      const timer = { callback, at: elapsed + Math.ceil(Math.max(ms, 0)) };
      timers.add(timer);
      if (!pumping) pump();
      return () => timers.delete(timer);
    },
    random: () => 0.5,
    uuid: () => crypto.randomUUID(),
    online: () => !runtime.offline,
    sleep: (ms) => new Promise((resolve) => runtime.timer(resolve, ms)),
    /** Moves the wall clock alone. */
    jump(ms) {
      epoch += ms;
    },
  };
  return runtime;
}
