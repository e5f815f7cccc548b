import * as v from 'valibot';
import { isKnownCode } from './codes.ts';
import { compact, isObject } from './json.ts';
import type { CheckoutStatus, Message, Severity } from './resources.ts';

/** A field of the wrong type, or null, counts as absent. */
export const lenient = <T extends v.GenericSchema>(schema: T) =>
  v.fallback(v.optional(schema), undefined);

const text = lenient(v.string());
const lowerCase = v.pipe(
  v.string(),
  v.transform((value) => value.trim().toLowerCase()),
);
const word = lenient(lowerCase);
const oneOf = <const T extends readonly string[]>(words: T) =>
  lenient(v.pipe(lowerCase, v.picklist(words)));

/** In the order that errors are dealt with. */
export const SEVERITIES = [
  'unrecoverable',
  'recoverable',
  'requires_buyer_input',
  'requires_buyer_review',
] as const satisfies Severity[];

const MessageSchema = v.object({
  type: oneOf(['error', 'warning', 'info']),
  severity: oneOf(SEVERITIES),
  code: word,
  path: text,
  content: text,
  message: text,
});

const BodySchema = v.object({
  ucp: lenient(v.object({ status: word })),
  status: oneOf([
    'incomplete',
    'requires_escalation',
    'ready_for_complete',
    'complete_in_progress',
    'completed',
    'canceled',
  ] satisfies CheckoutStatus[]),
  continue_url: text,
  // An unset time is sent as the year 1 by Go and .NET, and as 1970 by others.
  expires_at: lenient(v.pipe(v.string(), v.regex(/^(?!0|1970)/))),
});

/** The little of a reply's body that a decision needs, in one spelling. */
export interface Body extends v.InferOutput<typeof BodySchema> {
  raw: Record<string, unknown>;
  id?: string;
  orderId?: string;
  hasAction: boolean;
  messages: Message[];
  /** What an error body says outside `messages`: `{code, content}`, `{detail}`, `{error}` or text. */
  problem?: Message;
}

const toId = (value: unknown) =>
  (typeof value === 'string' && value) || (typeof value === 'number' ? `${value}` : undefined);

function toMessage(source: Record<string, unknown>, failed: boolean): Message {
  const { message, ...fields } = v.parse(MessageSchema, source);
  return compact({
    ...source,
    ...fields,
    type: fields.type ?? (failed || fields.severity ? 'error' : 'info'),
    content: fields.content ?? message ?? '',
  });
}

function toProblem(source: Record<string, unknown>): Message | undefined {
  const words = [source.content, source.message, source.msg, source.detail, source.error].find(
    (value) => typeof value === 'string',
  );
  // Some put the code in `error`, and others put text there, which must not pass for a code.
  const code = source.code ?? (isKnownCode(toId(source.error) ?? '') ? source.error : null);
  const problem = toMessage({ code, content: words, severity: source.severity }, true);
  return problem.code || problem.content ? problem : undefined;
}

/** `failed` says that the transport reported an error, so the body describes one. */
export function readBody(value: unknown, failed: boolean): Body {
  // A web page's markup would tell the app nothing.
  const words = typeof value === 'string' && !value.includes('<') && value.trim().slice(0, 500);
  const outer = isObject(value) ? value : { content: words };
  const isWrapped = failed && typeof outer.code !== 'string' && !Array.isArray(outer.messages);
  const raw =
    (isWrapped && [outer.error, outer.detail, outer.errors].flat().find(isObject)) || outer;
  const fields = v.parse(BodySchema, raw);
  const isError = failed || fields.ucp?.status === 'error';
  return {
    ...fields,
    raw,
    id: toId(raw.id),
    orderId: toId(isObject(raw.order) ? raw.order.id : raw.order_id),
    hasAction: isObject(raw.actions) && Object.values(raw.actions).flat().some(isObject),
    messages: Array.isArray(raw.messages)
      ? raw.messages.filter(isObject).map((message) => toMessage(message, isError))
      : [],
    problem: isError ? toProblem(raw) : undefined,
  };
}
