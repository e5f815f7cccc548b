/** A fault in what the visitor gave. Its message names the cause, and is shown as it is. */
export class InputError extends Error {}

export const MAX_INPUT_CHARACTERS = 2_000_000;

export const quote = (text: string): string =>
  `“${text.length > 60 ? `${text.slice(0, 60)}…` : text}”`;

export const tooLong = () =>
  new InputError(`The input is over the limit of ${MAX_INPUT_CHARACTERS / 1e6} MB.`);

// biome-ignore lint/suspicious/noControlCharactersInRegex: curl prints header names in bold
const TERMINAL_COLOURS = /\u001b\[[\d;]*m/g;
const CODE_FENCE = /^```\w*\n(.*)```$/s;

/** Pasted text with LF line ends, and without what an editor, a terminal or a chat put around it. */
export function cleanText(text: string): string {
  if (text.length > MAX_INPUT_CHARACTERS) throw tooLong();
  if (text.includes('\0')) {
    throw new InputError('The input holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.');
  }
  const clean = text
    .replace(TERMINAL_COLOURS, '')
    .replace(/\r{1,2}\n|\r/g, '\n')
    .trim()
    .replace(CODE_FENCE, '$1')
    .trim();
  if (!clean) throw new InputError('The input is empty.');
  return clean;
}

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${what} is not valid JSON: ${(error as Error).message}`);
  }
}

/** The result of `read`, or the message of the `InputError` that it threw. */
export function attempt<T>(read: () => T): { value?: T; problem?: string } {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
}
