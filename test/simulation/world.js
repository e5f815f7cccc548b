import { seeded } from './random.js';

const EPOCH = Date.UTC(2027, 0, 1);
export const never = () => new Promise(() => {});

/** Virtual time, and the processes that live in it. */
export function createWorld(plan) {
  const random = seeded(plan.seed + 2 ** 40);
  let timers = [];
  let steps = 0;

  const world = {
    random,
    time: 0,
    /** How far the buyer's wall clock is from the business's. */
    skew: 0,
    jumps: [],
    /** Once set, no further fault happens. */
    calm: false,
    /** The process whose code is running, where a shared store needs to know. */
    current: undefined,

    timer(callback, ms) {
      const timer = { at: world.time + Math.ceil(Math.max(ms, 0)), callback };
      let index = timers.length;
      while (index && timers[index - 1].at <= timer.at) index--;
      timers.splice(index, 0, timer);
      return () => {
        const position = timers.lastIndexOf(timer);
        if (position >= 0) timers.splice(position, 1);
      };
    },
    sleep: (ms) => new Promise((resolve) => world.timer(resolve, ms)),

    /** Runs until `main` ends, or until it is clear that it never will. */
    async run(main) {
      let ended = false;
      const result = main.finally(() => {
        ended = true;
      });
      result.catch(() => {});
      for (let fired = 0; fired < 200_000; fired++) {
        // A tick that a microtask queues runs only once all microtasks have.
        await new Promise((resolve) => process.nextTick(resolve));
        if (process.env.SIMULATE_NATIVE_FETCH) await new Promise(setImmediate);
        if (ended || !timers.length) break;
        const { at, callback } = timers.pop();
        world.time = at;
        callback();
      }
      timers = [];
      if (ended) await result;
    },

    /** A tab or an isolate, which can crash or freeze at any step. */
    spawn() {
      const crash = Promise.withResolvers();
      const self = {
        dead: false,
        frozenUntil: 0,
        crashed: crash.promise,
        /** False if the process does not live to take this step. */
        step() {
          if (self.dead || world.calm) return !self.dead;
          steps++;
          const freeze = plan.freezes.find(({ step }) => step === steps);
          if (freeze) self.mustFreezeMs = freeze.ms;
          const fatal = plan.crashes.find(({ step }) => step === steps);
          if (fatal) {
            self.dead = true;
            self.diedAt = world.time;
            crash.resolve(fatal);
          }
          return !self.dead;
        },
        /** Runs `callback` in the process, as soon as it is able to. */
        deliver(callback, isCancelled) {
          if (self.mustFreezeMs) self.frozenUntil = world.time + self.mustFreezeMs;
          self.mustFreezeMs = 0;
          if (self.frozenUntil > world.time) {
            world.timer(() => self.deliver(callback, isCancelled), self.frozenUntil - world.time);
          } else if (!isCancelled?.() && self.step()) {
            world.current = self;
            callback();
          }
        },
        wake: () => new Promise((resolve) => self.deliver(resolve)),
      };
      self.runtime = {
        ...world.runtime,
        now: () => EPOCH + world.time + world.skew,
        timer(callback, ms) {
          let cancelled = false;
          const cancel = world.timer(() => self.deliver(callback, () => cancelled), ms);
          return () => {
            cancelled = true;
            cancel();
          };
        },
      };
      return self;
    },
  };

  world.runtime = {
    now: () => EPOCH + world.time,
    monotonic: () => world.time,
    timer: world.timer,
    random: random.next,
    uuid: random.uuid,
    online: () => true,
    resends: () => plan.store === 'locks' || plan.network.some(({ reply }) => reply === 'copy'),
  };
  for (const { atMs, byMs } of plan.clockJumps) {
    world.timer(() => {
      if (world.calm) return;
      world.skew += byMs;
      world.jumps.push({ at: world.time, byMs });
    }, atMs);
  }
  return world;
}
