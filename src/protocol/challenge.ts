/** A `WWW-Authenticate` challenge. All but `scopes` and `params` are absent when none was visible. */
export interface Challenge {
  /** In lower case, such as `bearer`. */
  scheme?: string;
  /** Every scope that the operation needs. */
  scopes: string[];
  /** By lower-case name: `realm`, `error`, `resource_metadata` and so on. */
  params: Record<string, string>;
}

const PART = /([\w.~+/-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** The Bearer challenge in a header, or else its first. */
export function parseChallenge(header: string | null): Challenge {
  const challenges: Challenge[] = [];
  for (const [, word = '', quoted, bare] of (header ?? '').matchAll(PART)) {
    const name = word.toLowerCase();
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    const current = challenges.at(-1);
    if (value === undefined) challenges.push({ scheme: name, scopes: [], params: {} });
    else if (current) {
      current.params[name] = value;
      if (name === 'scope') current.scopes = value.match(/\S+/g) ?? [];
    }
  }
  return (
    challenges.find(({ scheme }) => scheme === 'bearer') ??
    challenges[0] ?? { scopes: [], params: {} }
  );
}
