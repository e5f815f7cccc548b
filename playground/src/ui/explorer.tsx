import { useState } from 'preact/hooks';
import type { Episode } from '../timeline/episodes.ts';
import { duration } from '../timeline/format.ts';
import type { Step } from '../timeline/step.ts';
import type { Trace } from '../timeline/trace.ts';
import { Select } from './controls.tsx';
import { Facts, LayerTag } from './facts.tsx';
import { Timeline } from './timeline.tsx';

interface ExplorerProps {
  trace: Trace;
  episodes: Episode[];
  zoom: number;
  /** Set to share a scale with another timeline. */
  spanMs?: number;
  laneHeights?: number[];
  now?: number;
}

const NO_EPISODE: Episode = { start: 0, end: 0, steps: [] };

/** Until the visitor picks a step: the request that decided things. */
const keyStep = (steps: Step[]) =>
  steps.find(({ kind, tone }) => kind === 'store' && tone === 'bad') ??
  steps.findLast(({ kind, state }) => kind === 'send' || state === 'completed') ??
  steps.at(-1);

function episodeLabel({ start }: Episode, index: number, all: Episode[]): string {
  const previous = all[index - 1];
  const when = previous ? `${duration(start - previous.end)} later` : new Date(start).toISOString();
  return `${index + 1} of ${all.length}: ${when}`;
}

/** A timeline, and the details of its selected step. */
export function Explorer({ trace, episodes, zoom, spanMs, laneHeights, now }: ExplorerProps) {
  const [pickedId, setPickedId] = useState<string>();
  const steps = episodes.flatMap((episode) => episode.steps);
  const followed = episodes.at(spanMs === undefined ? 0 : -1) ?? NO_EPISODE;
  const step = steps.find(({ id }) => id === pickedId) ?? keyStep(followed.steps);
  const episode = (step && episodes.find((each) => each.steps.includes(step))) ?? followed;
  const index = step ? steps.indexOf(step) : -1;
  const moveBy = (offset: number) => setPickedId((steps[index + offset] ?? step)?.id);

  return (
    <>
      {episodes.length > 1 && (
        <div class="episodes">
          <Select<string>
            label="Part"
            options={Object.fromEntries(episodes.map(episodeLabel).entries())}
            value={`${episodes.indexOf(episode)}`}
            onChange={(value) => setPickedId(keyStep(episodes[+value]?.steps ?? [])?.id)}
          />
        </div>
      )}
      <Timeline
        {...{ episode, zoom, laneHeights, now }}
        requests={trace.requests ?? []}
        spanMs={spanMs ?? episode.end - episode.start}
        selected={step}
        onSelect={({ id }) => setPickedId(id)}
      />
      <fieldset class="inspector" aria-label="Selected step">
        {step && (
          <>
            <header>
              <h4>{[step.title, step.result].filter(Boolean).join(' · ')}</h4>
              <LayerTag layer={step.layer} />
              <span class="when">
                at {duration(step.start - episode.start)}
                {step.end > step.start && `, for ${duration(step.end - step.start)}`}
              </span>
              <span class="stepper">
                <button type="button" aria-label="Previous step" onClick={() => moveBy(-1)}>
                  ‹
                </button>
                {index + 1}/{steps.length}
                <button type="button" aria-label="Next step" onClick={() => moveBy(1)}>
                  ›
                </button>
              </span>
            </header>
            <p aria-live={pickedId ? 'polite' : 'off'}>{step.sentence}</p>
            <Facts facts={step.facts} />
          </>
        )}
      </fieldset>
    </>
  );
}
