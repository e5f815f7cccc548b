/**
 * Hands over a body's chunks until it ends or `onChunk` returns true.
 * Resolves to false if the body is longer than `maxBytes`.
 */
export async function readStream(
  body: ReadableStream<Uint8Array<ArrayBuffer>> | null,
  maxBytes: number,
  onChunk: (chunk: Uint8Array<ArrayBuffer>) => unknown,
): Promise<boolean> {
  const reader = body?.getReader();
  let size = 0;
  while (reader) {
    const { value } = await reader.read();
    if (!value) break;
    size += value.length;
    if (size > maxBytes || onChunk(value) === true) {
      // Not awaited: one branch of a cloned body finishes cancelling only with the other.
      reader.cancel().catch(() => {});
      break;
    }
  }
  return size <= maxBytes;
}
