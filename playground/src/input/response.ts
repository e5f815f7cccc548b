import { classify, type OperationName, type Verdict } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { attempt, cleanText, InputError, parseJson, quote } from './text.ts';

export interface Classified {
  verdict: Verdict;
  status: number;
  /** The text had no status line, so `status` is the one that the visitor chose. */
  bare: boolean;
  transport: 'REST' | 'MCP';
  /** Why the body could not be read, if it looks like JSON and is not. */
  bodyProblem?: string;
}

const STATUS_LINE = /^HTTP\/\d(?:\.\d)?\s+(\d{3})(?:\s|$)/i;
const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/s;
const EVENT_STREAM = /^(data|event|id|retry)?:/;
const JSON_START = /^[[{]/;
const MAX_HEAD_LINES = 1000;

/** Header values are bytes, and `Headers` refuses characters past Latin-1. */
const asBytes = (value: string) => value.replace(/[^\t -\xff]/g, '?');

/** A retry's status line follows the last body with no break. */
const NEXT_RESPONSE = /(?<=^[ \t]{0,40}|[}\]>])HTTP\/\d(?:\.\d)? +\d{3}(?: [^"<\n]{0,80})?$/gim;

/** curl prints 100 Continue, a proxy's answer, redirects and retries before the last response. */
const lastResponse = (text: string) => text.slice([...text.matchAll(NEXT_RESPONSE)].at(-1)?.index);

function splitResponse(lines: string[]) {
  let status = 0;
  let fields: [string, string][] = [];
  let inHead = false;
  let index = 0;
  for (; index < lines.length; index++) {
    if (index > MAX_HEAD_LINES) {
      throw new InputError(`The headers are over the limit of ${MAX_HEAD_LINES} lines.`);
    }
    const raw = lines[index] ?? '';
    const line = raw.trim();
    const statusLine = STATUS_LINE.exec(line);
    const [, name, value = ''] = HEADER_LINE.exec(line) ?? [];
    const previous = fields.at(-1);
    if (statusLine) [status, fields, inHead] = [Number(statusLine[1]), [], true];
    else if (!line) inHead = false;
    else if (!inHead || JSON_START.test(line) || line.startsWith('<')) break;
    else if (name) fields.push([name, value]);
    else if (previous && /^\s/.test(raw)) previous[1] += ` ${line}`;
    else throw new InputError(`Line ${index + 1} is not a header or a blank line: ${quote(line)}`);
  }
  if (status < 200 || status > 599) {
    throw new InputError(`The last status is ${status}, but a final one is from 200 to 599.`);
  }
  const body = lines.slice(index).join('\n').trim();
  // With a blank line after every line, the headers would pass for a body and Retry-After be lost.
  if (!fields.length && /^[\w-]+: .*\n\n/.test(body) && !EVENT_STREAM.test(body)) {
    throw new InputError('There are blank lines between the headers. Remove them.');
  }
  const headers = new Headers(
    fields.map(([name, value]): [string, string] => [name, asBytes(value)]),
  );
  return { status, headers, body };
}

function explainStart(lines: string[]): string {
  if (lines.some((line) => /^< HTTP\//i.test(line))) {
    return 'This is the output of curl -v. Run curl -si, which prints the response alone.';
  }
  if (/^[A-Z]+ \S+ HTTP\//.test(lines[0] ?? '')) return 'This is a request. Paste the response.';
  const start = lines.findIndex((line) => STATUS_LINE.test(line.trim()));
  return start > 0
    ? `The response starts on line ${start + 1}. Remove what comes before it.`
    : `Expected a status line such as “HTTP/1.1 200 OK”, or JSON, but found ${quote(lines[0] ?? '')}.`;
}

/** Classifies what `curl -i` printed, or a bare body. Throws an `InputError` that names the cause. */
export function classifyText(
  input: string,
  operation: OperationName = 'completeCheckout',
  bareStatus = 200,
): Classified {
  const text = cleanText(input);
  const lines = text.split('\n');
  const bare = !STATUS_LINE.test(text);
  if (bare && !JSON_START.test(text) && !EVENT_STREAM.test(text)) {
    throw new InputError(explainStart(lines));
  }
  const { status, headers, body } = bare
    ? { status: bareStatus, headers: new Headers(), body: text }
    : splitResponse(lastResponse(text).split('\n'));

  const json = JSON_START.test(body) ? attempt(() => parseJson(body, 'The body')) : {};
  if (bare && json.problem) throw new InputError(json.problem);
  const isRpc = [json.value].flat().some((message) => Object.hasOwn(message ?? {}, 'jsonrpc'));
  const overMcp = isRpc || EVENT_STREAM.test(body);
  const transport = overMcp ? mcp() : undefined;
  return {
    verdict: classify({ status, headers, body }, { operation, transport }),
    status,
    bare,
    transport: overMcp ? 'MCP' : 'REST',
    bodyProblem: json.problem,
  };
}
