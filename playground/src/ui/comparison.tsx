import { useState } from 'preact/hooks';
import type { Settings } from '../scenario/settings.ts';
import type { Side } from '../simulation/messages.ts';
import { describePlainLoop } from '../simulation/plain-loop.ts';
import { episodesOf } from '../timeline/episodes.ts';
import { layOut } from '../timeline/layout.ts';
import type { Trace } from '../timeline/trace.ts';
import { Explorer } from './explorer.tsx';
import { Ledger } from './ledger.tsx';
import { Legend } from './legend.tsx';
import { OutcomeCard } from './outcome-card.tsx';
import { Score } from './score.tsx';
import type { Run } from './use-run.ts';

const NAMES: Record<Side, string> = { ucp: 'ucp-retry', plain: 'Plain retry loop' };
const SIDES = ['ucp', 'plain'] as const;
const NOTHING_YET: Trace = { events: [], ledger: [] };
/** Keeps the scale from lurching while a run is young. */
const LEAST_LIVE_SPAN_MS = 4000;

/** The same faults against both clients, on one scale of time. */
export function Comparison({ run, settings }: { run: Run; settings: Settings }) {
  const [zoom, setZoom] = useState(1);
  const live = run.state?.phase !== 'finished';
  const sides = SIDES.map((side) => {
    const trace = run.state?.[side] ?? NOTHING_YET;
    return { side, trace, episodes: episodesOf(trace, run.now ?? 0) };
  });
  const lengths = sides.flatMap(({ episodes }) => episodes.map(({ start, end }) => end - start));
  const spanMs = Math.max(live ? LEAST_LIVE_SPAN_MS : 0, ...lengths);
  const [ours = [], theirs = []] = sides.map(
    ({ episodes }) => layOut(episodes.at(-1)?.steps ?? [], [], spanMs / zoom).lanes,
  );
  const laneHeights = ours.map(({ height }, index) => Math.max(height, theirs[index]?.height ?? 0));

  return (
    <>
      <div class="scores" aria-hidden="true">
        {sides.map(({ side, trace }) => (
          <div key={side} class="card">
            <Score name={NAMES[side]} trace={trace} live={live} />
          </div>
        ))}
      </div>
      <div class="pair sides">
        {sides.map(({ side, trace, episodes }) => (
          <section key={side} class="card side" aria-label={NAMES[side]}>
            <Score name={NAMES[side]} trace={trace} live={live} />
            <Explorer
              {...{ episodes, spanMs, laneHeights, zoom, trace }}
              now={live ? run.now : undefined}
            />
            <div class="results">
              <OutcomeCard trace={trace} live={live} />
              <Ledger ledger={trace.ledger} />
            </div>
          </section>
        ))}
      </div>
      <div class="pair">
        <Legend zoom={zoom} onZoom={setZoom} />
        <p class="aside">
          <strong>The plain loop is really run,</strong> with the same faults, against its own copy
          of the business. {describePlainLoop(settings)}
        </p>
      </div>
    </>
  );
}
