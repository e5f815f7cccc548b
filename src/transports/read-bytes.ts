/**
 * A body's bytes, or `undefined` if there are more than `maxBytes`. Reading ends early when
 * `isEnough` says so. ky's own size cap pipes through a second stream, and doubles a call's cost.
 */
export async function readBytes(
  { body }: Request | Response,
  maxBytes: number,
  isEnough?: (chunk: Uint8Array) => boolean,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const reader = body?.getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  while (reader) {
    const { value } = await reader.read();
    if (!value) break;
    chunks.push(value);
    size += value.length;
    if (size > maxBytes || isEnough?.(value)) {
      // Not awaited: one branch of a cloned body finishes cancelling only with the other.
      reader.cancel().catch(() => {});
      break;
    }
  }
  if (size > maxBytes) return;
  if (chunks.length === 1) return chunks[0];
  const bytes = new Uint8Array(size);
  size = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, size);
    size += chunk.length;
  }
  return bytes;
}
