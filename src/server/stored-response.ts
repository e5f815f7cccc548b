import * as v from 'valibot';
import { readStream } from '../transports/read-stream.ts';

/** What the guard keeps under a key. Without `response`, the handler began and left no answer. */
export const GuardRecordSchema = v.object({
  version: v.literal(1),
  requestHash: v.string(),
  /** The handler refused the request without processing it. */
  free: v.optional(v.literal(true)),
  response: v.optional(
    v.object({
      status: v.number(),
      headers: v.array(v.tuple([v.string(), v.string()])),
      /** Base64. */
      body: v.string(),
    }),
  ),
});

export type GuardRecord = v.InferOutput<typeof GuardRecordSchema>;
type StoredResponse = NonNullable<GuardRecord['response']>;

/** A body's bytes, or `undefined` if there are more than `maxBytes`. */
export async function readBytes(
  { body }: Request | Response,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  if (!(await readStream(body, maxBytes, (chunk) => void chunks.push(chunk)))) return;
  const bytes = new Uint8Array(chunks.reduce((size, { length }) => size + length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

// A replay must not hand out the first caller's session, nor a Date that has gone stale.
const NOT_REPLAYED = /^(set-cookie|date)$/;

export function storeResponse({ status, headers }: Response, bytes: Uint8Array): StoredResponse {
  let binary = '';
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + 8192));
  }
  return {
    status,
    headers: [...headers].filter(([name]) => !NOT_REPLAYED.test(name)),
    body: btoa(binary),
  };
}

export function replay({ status, headers, body }: StoredResponse): Response {
  const binary = atob(body);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(bytes.length ? bytes : null, {
    status,
    headers: [...headers, ['idempotent-replayed', 'true']],
  });
}
