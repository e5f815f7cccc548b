const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const summarise = (pairs) => ({
  ours: median(pairs.map(([ours]) => ours)),
  baseline: median(pairs.map(([, theirs]) => theirs)),
  ratio: median(pairs.map(([ours, theirs]) => ours / theirs)),
});

/** Microseconds per call of `subject` and of `baseline`, timed in alternating rounds. */
export async function compare(subject, baseline, rounds = 21) {
  async function round(work) {
    // A turn of the event loop lets the runtime free what the last round left.
    await new Promise((resolve) => setTimeout(resolve, 5));
    const start = performance.now();
    let calls = 0;
    do {
      await work();
      calls++;
    } while (performance.now() - start < 100);
    return ((performance.now() - start) * 1000) / calls;
  }
  const times = [];
  for (let count = -3; count < rounds; count++) {
    const pair = [await round(subject), await round(baseline)];
    if (count >= 0) times.push(pair);
  }
  return summarise(times);
}
