import { lastDecision } from '../timeline/trace.ts';
import { openTab, type RunProps, reload } from './toolbar.tsx';

/** What needs the visitor: a browser setting, a conflict, or the crash that a scenario waits for. */
export function Cue(props: RunProps) {
  const { run, scenario } = props;
  const paused = run.state?.phase === 'paused';
  const decision = run.state?.phase === 'finished' ? lastDecision(run.state.ucp) : undefined;
  const wantsTab = scenario.settings.buyer === 'second_tab';
  return (
    <div role="status" class="cue">
      {run.storageRefused && (
        <p class="notice bad">
          This browser refuses IndexedDB to the page, so ucp-retry cannot record a key and will send
          no payment. Allow site data, or leave private browsing.
        </p>
      )}
      {run.shared === false && (
        <p class="notice warn">
          This browser refuses service workers, so the business cannot outlive a reload or serve a
          second tab.
        </p>
      )}
      {decision?.kind === 'conflict' && (
        <div class="notice accent">
          <p>
            <strong>Conflict.</strong> An earlier payment may still go through, so ucp-retry uses no
            new key until the buyer says so.
          </p>
          <button
            type="button"
            class="primary"
            onClick={() => run.storefront?.supersede(decision.keyHash)}
          >
            Supersede and pay
          </button>
        </div>
      )}
      {paused && (
        <div class="notice accent">
          <p>
            <strong>Your turn.</strong> The clock is stopped in the middle of the payment.
          </p>
          <button
            type="button"
            class="primary"
            disabled={!run.shared}
            onClick={wantsTab ? () => openTab(props) : reload}
          >
            {wantsTab ? 'Pay in a second tab' : 'Reload this page'}
          </button>
          <button type="button" onClick={() => run.link?.send({ type: 'carry_on' })}>
            Carry on without
          </button>
        </div>
      )}
    </div>
  );
}
