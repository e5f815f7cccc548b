import { money } from './format.ts';
import type { Step } from './step.ts';
import type { LedgerEntry, RequestRecord, Trace } from './trace.ts';

/** Whether the fault ate the request on its way, so that nothing answered it. */
export const neverArrived = ({ fault }: RequestRecord): boolean =>
  (fault?.reply === 'reset' || fault?.reply === 'hang') && (fault.when ?? 'before') === 'before';

/** The ledger's entries that are not the first for their checkout. */
export function duplicatesIn(ledger: LedgerEntry[]): Set<LedgerEntry> {
  const paid = new Set<string>();
  return new Set(ledger.filter(({ checkoutId }) => paid.has(checkoutId) || !paid.add(checkoutId)));
}

function workStep(
  record: RequestRecord,
  send: Step,
  charged: boolean,
  now?: number,
): Omit<Step, 'id'> {
  const { fault, status, requestId } = record;
  const scripted = !!fault && (fault.when ?? 'before') === 'before';
  const running = !scripted && record.endedAt === undefined;
  const sentence = scripted
    ? 'The fault answers in the business’s place, and no work is done.'
    : running
      ? 'The business is working on this send.'
      : `The business ${charged ? 'runs this send and charges the card' : 'answers this send without a charge'}${fault ? ', but its answer never reaches the client' : ''}.`;
  return {
    lane: 'business',
    kind: 'work',
    start: record.at,
    end: record.endedAt ?? (running ? (now ?? record.at) : record.at),
    title: `${send.title} arrives`,
    label: `runs ${send.title.toLowerCase()}`,
    sentence,
    tone: 'neutral',
    requestId,
    facts: [
      ['True status', status],
      ['Request id', requestId],
    ],
  };
}

/** Without the business's own record, all that is known of it is what its replies showed. */
function stateSteps(clientSide: Step[]): Step[] {
  const replied = clientSide.filter(({ state }) => state).sort((a, b) => a.end - b.end);
  return replied
    .filter(({ state }, index) => state !== replied[index - 1]?.state)
    .map(({ id, end, state, requestId }) => ({
      id: `state ${id}`,
      lane: 'business',
      kind: 'state',
      start: end,
      end,
      title: 'Status',
      result: state,
      sentence: 'A reply shows the checkout in this status, which it may have reached earlier.',
      tone: state === 'completed' ? 'good' : 'neutral',
      facts: [['Request id', requestId]],
    }));
}

/** What the business did with each send, and its charges. */
export function businessSteps(trace: Trace, clientSide: Step[], now?: number): Step[] {
  const { ledger = [], requests = [] } = trace;
  const sends = new Map(
    clientSide.filter(({ kind }) => kind === 'send').map((step) => [step.requestId, step]),
  );
  const charged = new Set(ledger.map(({ requestId }) => requestId));
  const duplicates = duplicatesIn(ledger);

  const work = requests.flatMap((record, index) => {
    const send = sends.get(record.requestId);
    if (!send || neverArrived(record)) return [];
    return { ...workStep(record, send, charged.has(record.requestId), now), id: `work ${index}` };
  });
  const charges = ledger.map(
    (charge, index): Step => ({
      id: `charge ${index}`,
      lane: 'business',
      kind: 'charge',
      start: charge.at,
      end: charge.at,
      title: 'Charge',
      result: money(charge.amount),
      sentence: duplicates.has(charge)
        ? 'The card is charged again for a checkout that is already paid.'
        : 'The money moves, and the order exists.',
      tone: duplicates.has(charge) ? 'bad' : 'good',
      requestId: charge.requestId,
      facts: [
        ['Order', charge.orderId],
        ['Caused by', sends.get(charge.requestId)?.title],
        ['Request id', charge.requestId],
      ],
    }),
  );
  return [...(requests.length ? work : stateSteps(clientSide)), ...charges];
}
