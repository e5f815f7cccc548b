import { useMemo, useState } from 'preact/hooks';
import { attempt, MAX_INPUT_CHARACTERS, tooLong } from '../input/text.ts';
import { MAX_ENTRIES, parseTrace } from '../input/trace.ts';
import { episodesOf } from '../timeline/episodes.ts';
import type { Trace } from '../timeline/trace.ts';
import { Problem } from './controls.tsx';
import { Explorer } from './explorer.tsx';
import { Ledger } from './ledger.tsx';
import { Legend } from './legend.tsx';
import { OutcomeCard } from './outcome-card.tsx';
import { PasteBox } from './paste-box.tsx';

function LoadedTrace({ trace }: { trace: Trace }) {
  const [zoom, setZoom] = useState(1);
  const episodes = useMemo(() => episodesOf(trace), [trace]);
  return (
    <>
      <section class="card side" aria-label="Loaded trace">
        <header>
          <h3>
            Events: {trace.events.length}. Calls:{' '}
            {new Set(trace.events.map(({ callId }) => callId)).size}.
          </h3>
        </header>
        <Explorer {...{ trace, episodes, zoom }} />
        <div class="results">
          <OutcomeCard trace={trace} />
          <Ledger ledger={trace.ledger} />
        </div>
      </section>
      <Legend zoom={zoom} onZoom={setZoom} />
    </>
  );
}

export function TraceLoader() {
  const [text, setText] = useState('');
  const [fileProblem, setFileProblem] = useState<string>();
  const parsed = useMemo(() => (text ? attempt(() => parseTrace(text)) : {}), [text]);
  const problem = fileProblem ?? parsed.problem;

  const show = (next: string) => {
    setFileProblem(undefined);
    setText(next);
  };
  const openFile = (file?: File) => {
    if (file && file.size > MAX_INPUT_CHARACTERS) setFileProblem(tooLong().message);
    else file?.text().then(show, () => setFileProblem('The file could not be read.'));
  };

  return (
    <div class="tool">
      <div class="intro">
        <h2>Load a trace</h2>
        <p>
          See why a checkout in production did what it did. Give an outcome, its <code>trace</code>,
          events from <code>onEvent</code> one to a line, or an exported run. Up to {MAX_ENTRIES}{' '}
          events and {MAX_INPUT_CHARACTERS / 1e6} MB. It never leaves this page.
        </p>
      </div>
      <div class="card form">
        <PasteBox
          label="Trace"
          rows={5}
          placeholder="Paste the output of JSON.stringify(outcome.trace)"
          text={text}
          onText={show}
        />
        <label class="field">
          Or open a file
          <input type="file" onChange={(event) => openFile(event.currentTarget.files?.[0])} />
        </label>
      </div>
      {problem ? (
        <Problem>{problem}</Problem>
      ) : (
        parsed.value && <LoadedTrace trace={parsed.value} />
      )}
    </div>
  );
}
