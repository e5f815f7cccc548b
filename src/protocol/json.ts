/** Replies and request bodies may nest this deep. Deeper data overflows `JSON.stringify`. */
export const MAX_DEPTH = 64;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** The value in `text`, or the text itself when it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    // Trimming also drops a byte order mark.
    return JSON.parse(text.trim());
  } catch {
    return text;
  }
}

export function isTooDeep(value: unknown, depth = 0): boolean {
  if (!isObject(value)) return false;
  if (depth > MAX_DEPTH) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (isTooDeep(item, depth + 1)) return true;
  } else {
    for (const name in value) if (isTooDeep(value[name], depth + 1)) return true;
  }
  return false;
}

/** A copy without the `undefined` fields, so that it survives a JSON round trip unchanged. */
export function compact<T extends object>(object: T): T {
  const copy = {} as T;
  for (const name in object) if (object[name] !== undefined) copy[name] = object[name];
  return copy;
}
