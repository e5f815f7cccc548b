import { isObject, MAX_DEPTH } from './json.ts';

/** A request body's top-level fields, sorted, each with its JSON text. */
export type Payload = [name: string, json: string][];

/** Serialises once and with sorted keys, so that equal data gives equal bytes after a reload. */
export function toPayload(body: unknown): Payload {
  const sorted = sortedCopy(body, []);
  if (!isObject(sorted) || Array.isArray(sorted)) throw notJson([]);
  return Object.keys(sorted).map((name) => [name, JSON.stringify(sorted[name])]);
}

export const payloadText = (payload: Payload): string =>
  `{${payload.map(([name, json]) => `${JSON.stringify(name)}:${json}`)}}`;

const notJson = (path: unknown[]) =>
  new TypeError(`ucp-retry: ${['body', ...path].join('.')} is not plain JSON data`);

// JSON.stringify would silently turn NaN into null and a Map into {}.
function sortedCopy(input: unknown, path: unknown[]): unknown {
  const value = isObject(input) && typeof input.toJSON === 'function' ? input.toJSON() : input;
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (value === null || Number.isFinite(value)) return value;
  if (!isObject(value) || path.length > MAX_DEPTH) throw notJson(path);
  if (Array.isArray(value)) return value.map((item, index) => sortedChild(item, index, path));
  if (Symbol.toStringTag in value) throw notJson(path);
  const copy: Record<string, unknown> = {};
  for (const name of Object.keys(value).sort()) {
    if (name === '__proto__') throw notJson([...path, name]);
    const item = value[name];
    if (item !== undefined) copy[name] = sortedChild(item, name, path);
  }
  return copy;
}

function sortedChild(item: unknown, name: unknown, path: unknown[]): unknown {
  path.push(name);
  const copy = sortedCopy(item, path);
  path.pop();
  return copy;
}
