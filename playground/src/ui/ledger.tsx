import { duplicatesIn } from '../timeline/business-steps.ts';
import { money } from '../timeline/format.ts';
import type { LedgerEntry } from '../timeline/trace.ts';

export function Ledger({ ledger }: { ledger?: LedgerEntry[] }) {
  const duplicates = duplicatesIn(ledger ?? []);
  return (
    <div class="ledger">
      <h4>The business’s ledger</h4>
      {ledger?.length ? (
        <ol>
          {ledger.map((charge, index) => (
            <li key={index} class={duplicates.has(charge) ? 'bad' : undefined}>
              <code>{charge.orderId}</code>
              <span>
                {duplicates.has(charge) ? 'duplicate' : /card_\d$/.exec(charge.token ?? '')?.[0]}
              </span>
              <b>{money(charge.amount)}</b>
            </li>
          ))}
        </ol>
      ) : (
        <p class="aside">{ledger ? 'No charges.' : 'Not part of this trace.'}</p>
      )}
    </div>
  );
}
