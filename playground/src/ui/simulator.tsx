import { useState } from 'preact/hooks';
import { editsOf } from '../scenario/link.ts';
import { clientCode } from '../scenario/snippet.ts';
import { Comparison } from './comparison.tsx';
import { CopyButton, Problem } from './controls.tsx';
import { Cue } from './cue.tsx';
import { Editor } from './editor.tsx';
import { Records } from './records.tsx';
import { ScenarioList } from './scenario-list.tsx';
import { Toolbar } from './toolbar.tsx';
import { useAddress } from './use-address.ts';
import { useRun } from './use-run.ts';

export function Simulator() {
  const { scenario, runId, problem, start, setSpeed } = useAddress();
  const run = useRun(runId, scenario);
  const [editing, setEditing] = useState(false);
  const { preset, settings } = scenario;
  const edits = editsOf(scenario);
  const code = clientCode(settings);

  return (
    <div class="simulator" data-phase={run.state?.ucp.events.length ? run.state.phase : 'starting'}>
      <ScenarioList
        current={preset}
        onPick={(picked) => start({ ...scenario, preset: picked, settings: picked.settings })}
      />
      <div class="stage">
        {problem && (
          <Problem>This link cannot be used, so the first scenario runs. {problem}</Problem>
        )}
        <div class="intro">
          <h2>
            {preset.title}
            {edits.length > 0 && ', edited'}
          </h2>
          <p>{edits.length ? `Changed: ${edits.join(', ')}` : preset.story}</p>
        </div>
        <Toolbar
          {...{ run, scenario, editing }}
          onRestart={() => start(scenario)}
          onSpeed={setSpeed}
          onEdit={() => setEditing(!editing)}
        />
        {editing && (
          <Editor settings={settings} onChange={(next) => start({ ...scenario, settings: next })} />
        )}
        {run.problem && <Problem>{run.problem}</Problem>}
        <Cue run={run} scenario={scenario} />
        <Comparison key={runId} run={run} settings={settings} />
        <div class="pair">
          <Records run={run} />
          <section class="card" aria-label="Client code">
            <header>
              <h3>Client code</h3>
              <CopyButton label="Copy code" text={code} />
            </header>
            <pre>{code}</pre>
          </section>
        </div>
      </div>
    </div>
  );
}
