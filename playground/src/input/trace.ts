import * as v from 'valibot';
import {
  KINDS,
  MEANINGS,
  REQUEST_REASONS,
  STATES,
  STOP_REASONS,
  WAITS,
} from '../timeline/sentences.ts';
import type { Trace } from '../timeline/trace.ts';
import { attempt, cleanText, InputError, parseJson, quote } from './text.ts';

export const MAX_ENTRIES = 5000;

const text = v.pipe(v.string(), v.maxLength(2048));
// The upper limit is that of Date.
const number = v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15));
const time = v.pipe(
  number,
  v.check((at) => at < 1e9 || at > 1e10, 'milliseconds, and this looks like seconds'),
);
/** Log pipelines write null for an absent field. */
const maybe = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );
const keyOf = <Key extends string>(table: Record<Key, unknown>) =>
  v.picklist(Object.keys(table) as Key[]);
const event = <const Type extends string, Entries extends v.ObjectEntries>(
  types: Type[],
  entries: Entries,
) => v.object({ type: v.picklist(types), callId: text, operation: text, at: time, ...entries });

const layer = v.picklist(['transport', 'negotiation', 'business']);
const state = maybe(keyOf(STATES));

const EventSchema = v.variant('type', [
  event(['start', 'refresh'], {}),
  event(['store'], {
    reason: v.picklist(['lock', 'before_send', 'save']),
    ok: v.boolean(),
    durationMs: number,
    record: maybe(text),
  }),
  event(['send', 'read'], {
    reason: keyOf(REQUEST_REASONS),
    requestId: text,
    attempt: maybe(number),
    keyHash: maybe(text),
    payloadHash: maybe(text),
  }),
  event(['reply'], {
    reason: keyOf(MEANINGS),
    requestId: text,
    durationMs: number,
    layer,
    status: maybe(number),
    code: maybe(text),
    rpcCode: maybe(v.number()),
    retryAfterMs: maybe(v.number()),
    stateBefore: state,
    stateAfter: state,
  }),
  event(['wait'], { reason: keyOf(WAITS), delayMs: number }),
  event(['decision'], {
    reason: keyOf(STOP_REASONS),
    kind: keyOf(KINDS),
    decision: v.picklist(['success', 'handoff', 'abandonment']),
    layer: maybe(layer),
    code: maybe(text),
    keyHash: maybe(text),
  }),
]);

const ChargeSchema = v.object({
  checkoutId: text,
  orderId: text,
  amount: number,
  token: maybe(text),
  requestId: maybe(text),
  startedAt: maybe(number),
  at: number,
});

const RequestSchema = v.object({
  requestId: maybe(text),
  at: number,
  status: maybe(number),
  endedAt: maybe(number),
  fault: maybe(v.object({ reply: v.unknown(), when: maybe(text) })),
});

const OutcomeSchema = v.object({
  trace: v.array(v.unknown()),
  continueUrl: maybe(text),
  orderId: maybe(text),
});

function check<Schema extends v.GenericSchema>(schema: Schema, value: unknown, name: string) {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  if (!field) throw new InputError(`${name} must be an object.`);
  if (issue.input === undefined) throw new InputError(`${name} has no “${field}”.`);
  const found = quote(issue.received.replace(/^"|"$/g, ''));
  const wanted = issue.expected?.replace(/[()"]/g, '').replaceAll(' |', ',') ?? issue.message;
  const expected = issue.type === 'max_length' ? `a length ${wanted}` : wanted;
  throw new InputError(`${name}: “${field}” is ${found}, but expected ${expected}.`);
}

function checkAll<Schema extends v.GenericSchema>(schema: Schema, list: unknown, name: string) {
  if (!Array.isArray(list)) throw new InputError(`The ${name.toLowerCase()}s must be an array.`);
  if (list.length > MAX_ENTRIES) {
    throw new InputError(
      `The trace has ${list.length} ${name.toLowerCase()}s, and the limit is ${MAX_ENTRIES}.`,
    );
  }
  return list.map((item, index) => check(schema, item, `${name} ${index + 1}`));
}

/** One JSON value, or one on each line. */
function parseValues(input: string): unknown[] {
  const whole = attempt(() => parseJson(input, 'The trace'));
  if (!whole.problem) return [whole.value].flat();
  const lines = input.split('\n').map((line) => line.trim());
  if (attempt(() => parseJson(lines[0] ?? '', '')).problem) throw new InputError(whole.problem);
  return lines.flatMap((line, index) => (line ? parseJson(line, `Line ${index + 1}`) : []));
}

const has = <Key extends string>(value: unknown, key: Key): value is Record<Key, unknown> =>
  typeof value === 'object' && value !== null && key in value;

/** Reads events, outcomes or an exported run. Throws an `InputError` that names the cause. */
export function parseTrace(input: string): Trace {
  const values = parseValues(cleanText(input));
  const runs = values.filter((value) => has(value, 'events'));
  const outcomes = checkAll(
    OutcomeSchema,
    values.filter((value) => has(value, 'trace')),
    'Outcome',
  );
  const loose = values.filter((value) => !has(value, 'events') && !has(value, 'trace'));
  const lists = (key: string) =>
    runs.flatMap((run) => {
      const list = (run as Record<string, unknown>)[key] ?? [];
      if (!Array.isArray(list)) throw new InputError(`“${key}” must be an array.`);
      return list;
    });

  const listed = [...lists('events'), ...outcomes.flatMap(({ trace }) => trace), ...loose];
  // A log may hold an event twice: from `onEvent`, and in its outcome.
  const texts = checkAll(EventSchema, listed, 'Event').map(
    (each) => [JSON.stringify(each), each] as const,
  );
  const events = [...new Map(texts).values()];
  if (!events.length) throw new InputError('The trace holds no events.');
  const hasLedger = runs.some((run) => has(run, 'ledger') && run.ledger);
  return {
    events,
    ledger: hasLedger ? checkAll(ChargeSchema, lists('ledger'), 'Charge') : undefined,
    requests: checkAll(RequestSchema, lists('requests'), 'Request'),
    outcomes: outcomes.map((outcome) => ({
      ...outcome,
      trace: checkAll(EventSchema, outcome.trace, 'Event'),
    })),
  };
}

/** The file that `parseTrace` reads back. */
export const exportTrace = ({ events, ledger, requests }: Trace): string =>
  JSON.stringify({ events, ledger, requests }, null, 2);
