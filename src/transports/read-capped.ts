/**
 * Hands a body's chunks to `take`, until that says it has enough or `signal` aborts. Resolves to
 * false past `maxBytes`. ky's own size cap pipes through a second stream, and doubles a call's cost.
 */
export async function readCapped(
  { body }: Request | Response,
  maxBytes: number,
  take: (chunk: Uint8Array) => unknown,
  signal?: AbortSignal,
): Promise<boolean> {
  const reader = body?.getReader();
  // Not awaited: one branch of a cloned body finishes cancelling only with the other.
  const stop = () => void reader?.cancel().catch(() => {});
  // A custom fetch may ignore an abort, and Node's does once its Request has been collected.
  if (signal?.aborted) stop();
  else signal?.addEventListener('abort', stop);
  let size = 0;
  while (reader) {
    const { value } = await reader.read();
    if (!value) break;
    size += value.length;
    if (size > maxBytes || take(value)) {
      stop();
      break;
    }
  }
  return size <= maxBytes;
}

/** A body's bytes, or `undefined` if there are more than `maxBytes`. */
export async function readBytes(
  source: Request | Response,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  if (!(await readCapped(source, maxBytes, (chunk) => void chunks.push(chunk)))) return;
  const bytes = new Uint8Array(chunks.reduce((size, { length }) => size + length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
