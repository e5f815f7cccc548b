import { money } from '../timeline/format.ts';
import type { Tone } from '../timeline/sentences.ts';
import { lastDecision, type Trace } from '../timeline/trace.ts';

const COUNTS = ['Not charged', 'Charged once', 'Charged twice'];

/** Holds what the buyer was told against the ledger. */
function judge(trace: Trace, live: boolean): [Tone, string] {
  const charges = trace.ledger?.length ?? 0;
  const kind = lastDecision(trace)?.kind;
  if (charges > 1) return ['bad', 'for one checkout'];
  if (live) return ['neutral', 'so far'];
  if (kind === 'success') return ['good', 'and the buyer knows'];
  if (!kind) return ['warn', 'and the buyer is told nothing'];
  if (kind === 'unknown' || kind === 'pending' || kind === 'conflict') {
    return ['warn', 'and the buyer is told it is not settled'];
  }
  return charges ? ['bad', 'but the buyer is told it failed'] : ['neutral', 'and no order exists'];
}

export function Score({ name, trace, live }: { name: string; trace: Trace; live: boolean }) {
  const { ledger = [] } = trace;
  const [tone, remark] = judge(trace, live);
  return (
    <header class={`score ${tone}`}>
      <h3>{name}</h3>
      <p aria-live={live ? 'off' : 'polite'}>
        <strong>{COUNTS[ledger.length] ?? `Charged ${ledger.length} times`}</strong>{' '}
        <span>{remark}</span>
      </p>
      <b>{money(ledger.reduce((sum, { amount }) => sum + amount, 0))}</b>
    </header>
  );
}
