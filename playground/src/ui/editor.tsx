import { useRef } from 'preact/hooks';
import { hasHeaders, isRefusal, REPLIES, type ReplyName } from '../scenario/replies.ts';
import {
  CHOICES,
  DEFAULT_POLICY,
  FAULT_CHOICES,
  FAULT_RANGES,
  type FaultSetting,
  fault,
  keysOf,
  MAX_FAULTS,
  RANGES,
  type Settings,
} from '../scenario/settings.ts';
import { NumberField, Select } from './controls.tsx';

const REPLY_LABELS = Object.fromEntries(
  Object.entries(REPLIES).map(([name, [label]]) => [name, label]),
) as Record<ReplyName, string>;

function FaultFields(props: { value: FaultSetting; onChange(value: FaultSetting): void }) {
  const { value, onChange } = props;
  const bind = <Name extends keyof FaultSetting>(name: Name) => ({
    value: value[name],
    onChange: (next: FaultSetting[Name]) => onChange({ ...value, [name]: next }),
  });
  return (
    <>
      <Select label="Reply" options={REPLY_LABELS} {...bind('reply')} />
      <Select {...FAULT_CHOICES.when} {...bind('when')} />
      <Select {...FAULT_CHOICES.on} {...bind('on')} />
      <NumberField {...FAULT_RANGES.times} {...bind('times')} />
      {hasHeaders(value.reply) && (
        <NumberField {...FAULT_RANGES.retryAfter} {...bind('retryAfter')} />
      )}
    </>
  );
}

/** Every change starts a new run. */
export function Editor(props: { settings: Settings; onChange(settings: Settings): void }) {
  const { settings, onChange } = props;
  const { faults } = settings;
  const addButton = useRef<HTMLButtonElement>(null);
  const set = (name: keyof Settings) => (value: unknown) =>
    onChange({ ...settings, [name]: value });
  const setFaults = set('faults');
  const remove = (index: number) => {
    setFaults(faults.toSpliced(index, 1));
    // The button that had the focus may be gone.
    addButton.current?.focus();
  };
  const choice = (name: keyof typeof CHOICES) => (
    <Select<string> {...CHOICES[name]} value={settings[name]} onChange={set(name)} />
  );
  const number = (name: keyof typeof RANGES) => (
    <NumberField key={name} {...RANGES[name]} value={settings[name]} onChange={set(name)} />
  );

  return (
    <section class="card editor" aria-label="Scenario editor">
      <fieldset>
        <legend>Faults, in the order that requests meet them</legend>
        {faults.map((value, index) => (
          <fieldset key={index} class="fields fault" aria-label={`Fault ${index + 1}`}>
            <FaultFields value={value} onChange={(next) => setFaults(faults.with(index, next))} />
            <div class="actions">
              <button
                type="button"
                disabled={!index}
                onClick={() => setFaults(faults.toSpliced(index, 1).toSpliced(index - 1, 0, value))}
              >
                Move up
              </button>
              <button type="button" onClick={() => remove(index)}>
                Remove{' '}
              </button>{' '}
            </div>
            {value.on === 'send' && value.when !== 'before' && isRefusal(value.reply) && (
              <p class="aside">
                This business says no and charges anyway. A client may take it at its word.
              </p>
            )}
          </fieldset>
        ))}
        <button
          type="button"
          ref={addButton}
          disabled={faults.length >= MAX_FAULTS}
          onClick={() => setFaults([...faults, fault('http_502')])}
        >
          Add a fault
        </button>
      </fieldset>
      <fieldset class="fields">
        <legend>The business’s temper, and the purchase</legend>
        {choice('temper')}
        {number('chargeMs')}
        {choice('item')}
        {choice('card')}
        {choice('buyer')}
      </fieldset>
      <fieldset class="fields">
        <legend>The client and its policy</legend>
        {choice('transport')}
        {choice('store')}
        {keysOf(DEFAULT_POLICY).map(number)}
      </fieldset>
    </section>
  );
}
