import type { TargetedKeyboardEvent } from 'preact';
import type { Episode } from '../timeline/episodes.ts';
import { duration } from '../timeline/format.ts';
import { axisTicks, layOut } from '../timeline/layout.ts';
import type { Step } from '../timeline/step.ts';
import type { RequestRecord } from '../timeline/trace.ts';
import { LayerShape } from './facts.tsx';

interface TimelineProps {
  episode: Episode;
  requests: RequestRecord[];
  spanMs: number;
  zoom: number;
  now?: number;
  laneHeights?: number[];
  selected?: Step;
  onSelect(step: Step): void;
}

const LEAST_SPAN_MS = 400;
const SYMBOLS = { good: '✓', warn: '!', bad: '!', neutral: '' };

const nameOf = ({ title, label, result, layer }: Step) =>
  [...new Set([title, label, result, layer])].filter(Boolean).join(', ');

function MarkFace({ step, namesStoreUses }: { step: Step; namesStoreUses: boolean }) {
  const { kind, label, result, layer } = step;
  const shape = layer && <LayerShape layer={layer} />;
  if (kind === 'charge' || kind === 'state') return <b>{result}</b>;
  if (kind === 'decision') return <b>{SYMBOLS[step.tone]}</b>;
  if (kind === 'cut') return <b>cut off</b>;
  if (kind === 'refresh') return <b>↻</b>;
  if (kind === 'store') return namesStoreUses ? <span class="name">{label}</span> : null;
  return (
    <>
      <span class="label">{label}</span>{' '}
      {kind === 'send' ? (
        <span class="result">
          {shape}
          {result}
        </span>
      ) : (
        shape
      )}
    </>
  );
}

export function Timeline(props: TimelineProps) {
  const { episode, requests, zoom, now, selected, onSelect } = props;
  const { steps, start } = episode;
  const spanMs = Math.max(props.spanMs, LEAST_SPAN_MS);
  const layout = layOut(steps, requests, spanMs / zoom, props.laneHeights);
  const { height, lanes, captions, rows, wires } = layout;
  const share = (ms: number) => `${(ms / spanMs) * 100}%`;
  const x = (at: number) => share(at - start);

  const sends = steps.filter(({ kind }) => kind === 'send');
  /** The share of the width between a send's result and the next one in its row. */
  function roomFor(step: Step): number | undefined {
    if (step.kind !== 'send') return;
    const next = sends.find((other) => other.end > step.end && rows.get(other) === rows.get(step));
    return next ? (next.end - step.end) / spanMs : 1;
  }

  // One stop for Tab, and the arrow keys for the steps.
  function onKeyDown(event: TargetedKeyboardEvent<HTMLButtonElement>, index: number): void {
    const targets: Record<string, number> = {
      ArrowLeft: index - 1,
      ArrowRight: index + 1,
      Home: 0,
      End: steps.length - 1,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    event.currentTarget.parentElement?.querySelectorAll('button')[target]?.focus();
  }

  return (
    <fieldset class="timeline" aria-label="Timeline. The arrow keys move between its steps.">
      <div class="canvas" style={{ width: `${zoom * 100}%`, height: `${height}px` }}>
        {lanes.map(({ name, top, height }) => (
          <div key={name} class="lane" style={{ top: `${top}px`, height: `${height}px` }}>
            <span>{name}</span>
          </div>
        ))}
        <div class="plot">
          {axisTicks(spanMs, 6 * zoom).map((ms) => (
            <span key={ms} class="tick" style={{ left: share(ms) }}>
              {ms ? duration(ms) : 0}
            </span>
          ))}
          <svg aria-hidden="true">
            {wires.map(({ step, from, to, lost }, index) => (
              <line
                key={index}
                class={`${step.kind} ${lost ? 'lost' : ''} ${step === selected ? 'selected' : ''}`}
                {...{ x1: x(from.at), y1: from.y, x2: x(to.at), y2: to.y }}
              />
            ))}
          </svg>
          {wires.map(
            ({ step, to, lost }) =>
              lost && (
                <span
                  key={step.id}
                  class={`loss ${to.at - start > spanMs * 0.25 ? 'leftward' : ''}`}
                  style={{ left: x(to.at), top: `${to.y}px` }}
                >
                  <b>✕</b> <span>{lost} lost</span>
                </span>
              ),
          )}
          {captions.map(({ text, y }) => (
            <span key={y} class="caption" style={{ top: `${y}px` }}>
              <code>{text}</code>
            </span>
          ))}
          {now !== undefined && steps.length > 0 && now - start <= spanMs && (
            <span class="now" style={{ left: x(now) }} />
          )}
          {steps.map((step, index) => (
            <button
              key={step.id}
              type="button"
              class={`mark ${step.kind} ${step.tone} ${step.ending ?? ''} ${step.start - start > spanMs * 0.7 ? 'late' : ''}`}
              style={{
                left: x(step.start),
                top: `${rows.get(step)}px`,
                '--width': share(step.end - step.start),
                '--room': roomFor(step),
              }}
              title={nameOf(step)}
              aria-label={nameOf(step)}
              aria-pressed={step === selected}
              tabIndex={step === selected ? 0 : -1}
              onFocus={() => onSelect(step)}
              onClick={() => onSelect(step)}
              onKeyDown={(event) => onKeyDown(event, index)}
            >
              <MarkFace step={step} namesStoreUses={layout.namesStoreUses} />
            </button>
          ))}
        </div>
      </div>
    </fieldset>
  );
}
