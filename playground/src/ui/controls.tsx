import type { ComponentChildren } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import { keysOf, type Range } from '../scenario/settings.ts';

interface SelectProps<Value extends string> {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange(value: Value): void;
}

export function Select<Value extends string>(props: SelectProps<Value>) {
  const { label, options, value, onChange } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value as Value)}
      >
        {keysOf(options).map((option) => (
          <option key={option} value={option}>
            {options[option]}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Passes on only whole numbers in range, and says so otherwise. */
export function NumberField(props: Range & { value: number; onChange(value: number): void }) {
  const { label, min, max, value, onChange } = props;
  const id = useId();
  const [text, setText] = useState(`${value}`);
  const [invalid, setInvalid] = useState(false);
  useEffect(() => {
    setText(`${value}`);
    setInvalid(false);
  }, [value]);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type="number"
        required
        min={min}
        max={max}
        value={text}
        aria-invalid={invalid}
        onInput={(event) => setText(event.currentTarget.value)}
        onChange={({ currentTarget: input }) => {
          setInvalid(!input.validity.valid);
          if (input.validity.valid) onChange(input.valueAsNumber);
        }}
      />
      {invalid && (
        <small role="alert">
          Use a whole number from {min} to {max}.
        </small>
      )}
    </div>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [result, setResult] = useState<string>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setResult('Copied');
    } catch {
      setResult('The browser refused');
    }
    setTimeout(() => setResult(undefined), 2000);
  };
  return (
    <button type="button" aria-live="polite" onClick={copy}>
      {result ?? label}
    </button>
  );
}

export const Problem = ({ children }: { children: ComponentChildren }) => (
  <p class="notice bad" role="alert">
    {children}
  </p>
);
