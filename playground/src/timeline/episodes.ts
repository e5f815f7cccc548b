import { businessSteps } from './business-steps.ts';
import { clientSteps } from './client-steps.ts';
import type { Step } from './step.ts';
import type { Trace } from './trace.ts';

/** A stretch of activity that can be drawn to one scale. */
export interface Episode {
  start: number;
  end: number;
  steps: Step[];
}

/** After a longer silence, the steps on either side would shrink to dots. */
const LONGEST_GAP_MS = 120_000;

/** Every step of a trace in order of time. `now` is given while the trace still grows. */
export function episodesOf(trace: Trace, now?: number): Episode[] {
  const clientSide = clientSteps(trace, now);
  const steps = [...clientSide, ...businessSteps(trace, clientSide, now)];
  const episodes: Episode[] = [];
  for (const step of steps.sort((a, b) => a.start - b.start)) {
    const last = episodes.at(-1);
    if (last && step.start - last.end <= LONGEST_GAP_MS) {
      last.steps.push(step);
      last.end = Math.max(last.end, step.end);
    } else episodes.push({ start: step.start, end: step.end, steps: [step] });
  }
  return episodes;
}
