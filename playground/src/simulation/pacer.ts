const FRAME_MS = 16;
/** A stall of the machine is not made up for afterwards. */
const LONGEST_FRAME_MS = 100;
const LONGEST_STEP_MS = 500;

/** Hands out simulated time at `speed` times the rate of real time. */
export function pacer() {
  let creditMs = 0;
  let lastAt = performance.now();

  const earn = (speed: number) => {
    const now = performance.now();
    creditMs = Math.min(creditMs + (now - lastAt) * speed, LONGEST_FRAME_MS * speed);
    lastAt = now;
  };

  /** Resolves to a step of at most `wantedMs`, when it is time for it. */
  return async (wantedMs: number, speed: number): Promise<number> => {
    earn(speed);
    if (creditMs < Math.min(wantedMs, FRAME_MS * speed, LONGEST_STEP_MS)) {
      await new Promise((resolve) => setTimeout(resolve, FRAME_MS));
      earn(speed);
    }
    const stepMs = Math.floor(Math.min(wantedMs, creditMs, LONGEST_STEP_MS));
    creditMs -= stepMs;
    return stepMs;
  };
}
