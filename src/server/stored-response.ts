import * as v from 'valibot';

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
  // workerd would compress it again, and does not tell whether the handler forbade that.
  const isGzipped = binary.startsWith('\x1f\x8b');
  return new Response(bytes.length ? bytes : null, {
    status,
    ...(isGzipped && { encodeBody: 'manual' }),
    headers: [...headers, ['idempotent-replayed', 'true']],
  });
}
