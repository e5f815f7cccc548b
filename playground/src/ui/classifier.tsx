import { useMemo, useState } from 'preact/hooks';
import type { OperationName } from 'ucp-retry';
import { type Classified, classifyText } from '../input/response.ts';
import { attempt } from '../input/text.ts';
import { duration } from '../timeline/format.ts';
import { KINDS, NEXT_STEPS } from '../timeline/sentences.ts';
import { NumberField, Problem, Select } from './controls.tsx';
import { Facts, LayerTag } from './facts.tsx';
import { Handoff } from './outcome-card.tsx';
import { PasteBox } from './paste-box.tsx';
import { SAMPLE_RESPONSES } from './samples.ts';

/** Whether each operation is a read. Typed, so that a new operation cannot be forgotten. */
const IS_READ: Record<OperationName, boolean> = {
  completeCheckout: false,
  createCheckout: false,
  updateCheckout: false,
  cancelCheckout: false,
  getCheckout: true,
  createCart: false,
  updateCart: false,
  cancelCart: false,
  getCart: true,
  getOrder: true,
  searchCatalog: true,
  lookupCatalog: true,
  getProduct: true,
};
const OPERATIONS = Object.fromEntries(Object.keys(IS_READ).map((name) => [name, name])) as Record<
  OperationName,
  string
>;
const MAX_MESSAGES = 20;

function nextStep({ meaning }: Classified['verdict'], operation: OperationName): [string, string] {
  const isOpen = /^(lost|failed|conflict|unusable)$/.test(meaning);
  const resends = meaning === 'lost' || meaning === 'failed';
  if (isOpen && IS_READ[operation]) {
    return resends ? ['Back off, then retry', 'A read is safe to repeat.'] : NEXT_STEPS.refused;
  }
  if (isOpen && operation.startsWith('create')) {
    const doubt = 'It may have been applied, and there is no id to read yet.';
    return [resends ? 'Wait, then resend with the same key' : 'Stop: do not resend', doubt];
  }
  return NEXT_STEPS[meaning];
}

function Verdict({ result, operation }: { result: Classified; operation: OperationName }) {
  const { verdict, status, bare, transport, bodyProblem } = result;
  const { kind, layer, messages = [], retryAfterMs } = verdict;
  const [headline, detail] = nextStep(verdict, operation);
  return (
    <>
      <h4>The client’s decision</h4>
      <h3>{headline}</h3>
      <p>{detail}</p>
      <h4>If the call ended on this reply</h4>
      <p class="kind-line">
        <code class={`kind ${KINDS[kind].tone}`}>{kind}</code>
        <LayerTag layer={layer} />
      </p>
      <p>{KINDS[kind].app}</p>
      <Facts
        facts={[
          ['Read as', `${transport}, HTTP ${status}${bare ? ' (assumed)' : ''}`],
          ['Meaning', verdict.meaning],
          ['Code', verdict.code],
          ['State', verdict.state],
          ['Order', verdict.orderId],
          ['Wait at least', retryAfterMs !== undefined && duration(retryAfterMs)],
          ['Scopes', verdict.challenge?.scopes.join(' ')],
        ]}
      />
      {messages.slice(0, MAX_MESSAGES).map(({ type, severity, content }, index) => (
        <p key={index} class="message">
          <code>{severity ?? type}</code> {content}
        </p>
      ))}
      {messages.length > MAX_MESSAGES && <p>And {messages.length - MAX_MESSAGES} more messages.</p>}
      <Handoff url={verdict.continueUrl} />
      {bodyProblem && <p class="notice warn">{bodyProblem}</p>}
    </>
  );
}

export function Classifier() {
  const [text, setText] = useState(SAMPLE_RESPONSES['Gateway timeout']);
  const [operation, setOperation] = useState<OperationName>('completeCheckout');
  const [bareStatus, setBareStatus] = useState(200);
  const { value, problem } = useMemo(
    () => attempt(() => classifyText(text, operation, bareStatus)),
    [text, operation, bareStatus],
  );
  return (
    <div class="tool">
      <div class="intro">
        <h2>Classify a response</h2>
        <p>
          Paste what <code>curl -i</code> printed, or bare JSON, from REST or MCP. It is judged by{' '}
          <code>classify()</code>, and never leaves this page.
        </p>
      </div>
      <div class="pair">
        <div class="card form">
          <PasteBox label="Response" rows={14} text={text} onText={setText} />
          <div class="fields">
            <Select
              label="In reply to"
              options={OPERATIONS}
              value={operation}
              onChange={setOperation}
            />
            {value?.bare && (
              <NumberField
                label="HTTP status"
                min={200}
                max={599}
                value={bareStatus}
                onChange={setBareStatus}
              />
            )}
          </div>
          <div class="toolbar">
            <span class="aside">Try</span>
            {Object.entries(SAMPLE_RESPONSES).map(([name, sample]) => (
              <button key={name} type="button" onClick={() => setText(sample)}>
                {name}
              </button>
            ))}
          </div>
        </div>
        <section class="card verdict" aria-label="Decision" aria-live="polite">
          {value ? <Verdict result={value} operation={operation} /> : <Problem>{problem}</Problem>}
        </section>
      </div>
    </div>
  );
}
