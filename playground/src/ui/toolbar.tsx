import { exportTrace } from '../input/trace.ts';
import { type Scenario, toHash } from '../scenario/link.ts';
import { SPEEDS } from '../scenario/settings.ts';
import { CopyButton } from './controls.tsx';
import type { Run } from './use-run.ts';

export interface RunProps {
  run: Run;
  scenario: Scenario;
}

export const reload = () => location.reload();

export const openTab = ({ run, scenario }: RunProps) =>
  open(`${toHash(scenario)}&run=${encodeURIComponent(run.id)}`, '_blank', 'noopener');

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

interface ToolbarProps extends RunProps {
  editing: boolean;
  onRestart(): void;
  onSpeed(speed: number): void;
  onEdit(): void;
}

export function Toolbar(props: ToolbarProps) {
  const { run, scenario, editing, onRestart, onSpeed, onEdit } = props;
  const { state, storefront, shared } = run;
  return (
    <div class="toolbar">
      <button type="button" id="run" class="primary" onClick={onRestart}>
        Run again
      </button>
      <fieldset class="segments" aria-label="Speed">
        {SPEEDS.map((speed) => (
          <button
            key={speed}
            type="button"
            aria-label={`${speed}× speed`}
            aria-pressed={speed === scenario.speed}
            onClick={() => onSpeed(speed)}
          >
            {speed}×
          </button>
        ))}
      </fieldset>
      <button type="button" aria-expanded={editing} onClick={onEdit}>
        Edit scenario
      </button>
      <fieldset aria-label="Act as the buyer">
        <button type="button" disabled={!state || !!run.problem} onClick={() => storefront?.pay()}>
          Pay again
        </button>
        <button type="button" disabled={!shared} onClick={reload}>
          Reload now
        </button>
        <button type="button" disabled={!shared} onClick={() => openTab(props)}>
          Second tab
        </button>
      </fieldset>
      <fieldset aria-label="Share">
        <CopyButton label="Copy link" text={new URL(toHash(scenario), location.href).href} />
        <button
          type="button"
          disabled={!state}
          onClick={() => state && download('ucp-retry-trace.json', exportTrace(state.ucp))}
        >
          Export trace
        </button>
      </fieldset>
    </div>
  );
}
