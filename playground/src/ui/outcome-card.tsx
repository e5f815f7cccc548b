import { PLAIN_OPERATION } from '../timeline/client-steps.ts';
import { KINDS } from '../timeline/sentences.ts';
import { type EventOf, lastDecision, type OutcomeDetails, type Trace } from '../timeline/trace.ts';
import { Facts, LayerTag } from './facts.tsx';

/** A link only if it is HTTPS: a trace from elsewhere may hold any text. */
export const Handoff = ({ url }: { url?: string }) =>
  url ? (
    <p class="handoff">
      Handoff:{' '}
      {/^https:\/\//i.test(url) ? (
        <a href={url} target="_blank" rel="noreferrer">
          {url.slice('https://'.length)}
        </a>
      ) : (
        url
      )}
    </p>
  ) : null;

function buyerLine({ operation, kind }: EventOf<'decision'>): string | undefined {
  if (operation === PLAIN_OPERATION && kind === 'unavailable') return 'Payment failed.';
  const pays = operation === PLAIN_OPERATION || operation === 'completeCheckout';
  return pays ? KINDS[kind].buyer : undefined;
}

const mainMessage = ({ messages = [] }: Partial<OutcomeDetails> = {}) =>
  (messages.find(({ type }) => type === 'error') ?? messages[0])?.content;

function Details({
  decision,
  outcome,
}: {
  decision: EventOf<'decision'>;
  outcome?: OutcomeDetails;
}) {
  return (
    <>
      <Facts
        facts={[
          ['Decision', decision.decision],
          ['Order', outcome?.orderId],
          ['Known from', outcome?.source && `a ${outcome.source}`],
          ['Repeat', outcome?.repeat && 'nothing sent'],
          ['Placed by', outcome?.earlierPayload && 'the earlier payload'],
          ['Code', decision.code],
          ['Scopes', outcome?.challenge?.scopes.join(' ')],
          ['Changed', outcome?.changedFields?.join(', ')],
          ['Earlier payload', outcome?.earlierPayloadHash],
          ['This payload', outcome?.earlierPayloadHash && outcome.payloadHash],
          ['Message', mainMessage(outcome)],
        ]}
      />
      <Handoff url={outcome?.continueUrl} />
    </>
  );
}

/** How the latest call ended. */
export function OutcomeCard({ trace, live }: { trace: Trace; live?: boolean }) {
  const decision = lastDecision(trace);
  if (!decision) {
    return (
      <div class="outcome">
        <h4>Outcome</h4>
        <p class="aside">{live ? 'Waiting…' : 'None. The call was cut off before it ended.'}</p>
      </div>
    );
  }
  const { kind, operation, layer, callId } = decision;
  const outcome = trace.outcomes?.findLast((each) => each.trace[0]?.callId === callId);
  const isPlain = operation === PLAIN_OPERATION;
  const told = buyerLine(decision);
  const caller = trace.callers?.[callId]?.resumed ? 'resume' : operation;
  return (
    <div class="outcome">
      <h4>Outcome{caller !== 'completeCheckout' && !isPlain && ` of ${caller}()`}</h4>
      <p class="kind-line">
        <code class={`kind ${KINDS[kind].tone}`}>
          {isPlain && kind === 'unavailable' ? 'error' : kind}
        </code>
        {!isPlain && <LayerTag layer={layer} />}
      </p>
      <p class="told">
        {told ? (
          <>
            Tell the buyer: <q>{told}</q>
          </>
        ) : (
          KINDS[kind].app
        )}
      </p>
      {isPlain ? (
        <Facts facts={[['Code', decision.code]]} />
      ) : (
        <Details {...{ decision, outcome }} />
      )}
    </div>
  );
}
