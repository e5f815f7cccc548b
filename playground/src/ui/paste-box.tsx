import { useId } from 'preact/hooks';
import { MAX_INPUT_CHARACTERS } from '../input/text.ts';

interface PasteBoxProps {
  label: string;
  rows: number;
  text: string;
  placeholder?: string;
  onText(text: string): void;
}

/** Text past the limit is passed on to be refused, but never laid out, which would take seconds. */
export function PasteBox({ label, text, onText, ...rest }: PasteBoxProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea
        {...rest}
        id={id}
        spellcheck={false}
        value={text.length > MAX_INPUT_CHARACTERS ? '' : text}
        onInput={(event) => onText(event.currentTarget.value)}
        onPaste={(event) => {
          const pasted = event.clipboardData?.getData('text') ?? '';
          if (pasted.length <= MAX_INPUT_CHARACTERS) return;
          event.preventDefault();
          onText(pasted);
        }}
      />
    </div>
  );
}
