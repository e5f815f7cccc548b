import { createParser } from 'eventsource-parser';
import * as v from 'valibot';
import { lenient } from '../protocol/body.ts';
import { isObject, parseJson } from '../protocol/json.ts';
import type { Reply } from '../protocol/verdict.ts';

const MessageSchema = v.object({
  error: lenient(
    v.object({
      code: lenient(v.number()),
      message: lenient(v.string()),
      data: v.optional(v.unknown()),
    }),
  ),
  result: lenient(
    v.object({
      isError: lenient(v.boolean()),
      structuredContent: v.optional(v.unknown()),
      content: lenient(v.array(v.unknown())),
    }),
  ),
});

/** The HTTP status that each JSON-RPC code stands for when it comes under a 2xx. */
const STATUS_OF: Record<number, number> = {
  [-32001]: 400,
  [-32004]: 429,
  [-32600]: 400,
  [-32601]: 400,
  [-32602]: 400,
  [-32603]: 500,
  [-32700]: 400,
};

// The SDK reports these two as tool errors, though it raises them before the handler runs.
const NEVER_RAN = /^MCP error -32602: (Input validation error|Tool \S+ not found)/;

/** The ids that SDKs give an error about a request that they have not parsed. */
const NO_ID: unknown[] = [undefined, null, '', 'server-error'];

/** Whether a message answers the request `id`. */
const answers = (message: unknown, id?: string): boolean =>
  isObject(message) &&
  (isObject(message.result) || isObject(message.error)) &&
  (id === undefined ||
    message.id === id ||
    (NO_ID.includes(message.id) && isObject(message.error)));

/** Is fed an event stream, and returns the answer as soon as it has come. */
export function scanEvents(id?: string): (chunk: string) => unknown {
  let answer: unknown;
  const parser = createParser({
    onEvent({ data }) {
      answer ??= [parseJson(data)].flat().find((message) => answers(message, id));
    },
  });
  return (chunk) => {
    parser.feed(chunk);
    return answer;
  };
}

/** Turns a JSON-RPC reply into what the same result would be over REST. */
export function unwrapRpc(reply: Reply, id?: string): Reply {
  const { body, status } = reply;
  const ok = status < 300;
  const message =
    typeof body === 'string'
      ? scanEvents(id)(`${body.trimStart()}\n\n`)
      : [body].flat().find((item) => answers(item, id));
  // A gateway's error has no envelope. A 2xx without one proves nothing, whatever it holds.
  if (!message) return ok ? { ...reply, body: undefined } : { ...reply, rpc: {} };

  const { error, result } = v.parse(MessageSchema, message);
  if (error) {
    const data = isObject(error.data) ? error.data : {};
    const retryAfter = data.retry_after ?? undefined;
    // The MCP SDK uses UCP's code for a discovery failure to say that a request timed out.
    const timedOut = error.code === -32001 && !data.code && /timed? ?out/i.test(`${error.message}`);
    const implied = timedOut
      ? 504
      : (STATUS_OF[error.code ?? 0] ?? (retryAfter === undefined ? undefined : 503));
    return {
      ...reply,
      body: { message: error.message, ...data },
      rpc: { code: error.code, status: implied, retryAfter },
    };
  }

  const texts = (result?.content ?? []).flatMap((part) =>
    isObject(part) && typeof part.text === 'string' ? part.text : [],
  );
  const { structuredContent, isError } = result ?? {};
  // For a tool that returns text, Python's SDK makes up a `structuredContent` that only wraps it.
  const hasUcp = (value: unknown) => isObject(value) && !!value.ucp;
  const parsed = hasUcp(structuredContent) ? [] : texts.map(parseJson);
  const objects = [structuredContent, ...parsed].filter(isObject);
  const content = objects.find(hasUcp) ?? objects[0];
  if (!isError || content?.ucp) return { ...reply, body: content };
  const neverRan = NEVER_RAN.test(texts[0] ?? '');
  // Only messages make it a UCP body. Anything else is what a handler threw, at any point.
  const words = content?.messages ? content : texts[0];
  return { ...reply, body: words, rpc: neverRan ? { code: -32602, status: 400 } : {} };
}
