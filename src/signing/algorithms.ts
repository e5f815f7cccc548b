/** RFC 9421's name and WebCrypto's parameters for each curve that UCP allows. */
const ALGORITHMS = {
  'P-256': { id: 'ecdsa-p256-sha256', name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  'P-384': { id: 'ecdsa-p384-sha384', name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-384' },
  Ed25519: { id: 'ed25519', name: 'Ed25519' },
};

export const isCryptoKey = (key: CryptoKey | JsonWebKey): key is CryptoKey => 'algorithm' in key;

export function algorithmOf(key: CryptoKey | JsonWebKey) {
  if (isCryptoKey(key) && key.algorithm.name === 'ECDH') return;
  const curve = isCryptoKey(key)
    ? ((key.algorithm as EcKeyAlgorithm).namedCurve ?? key.algorithm.name)
    : key.crv;
  return Object.entries(ALGORITHMS).find(([name]) => name === curve)?.[1];
}

/** Runtimes disagree on an Ed25519 key's `alg`, and the curve says all that is needed. */
export const importJwk = (
  { kty, crv, x, y, d }: JsonWebKey,
  algorithm: AlgorithmIdentifier,
  usage: KeyUsage,
) => crypto.subtle.importKey('jwk', { kty, crv, x, y, d }, algorithm, false, [usage]);

/** The RFC 9530 `Content-Digest` of a body. */
export async function contentDigest(body: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', body));
  return `sha-256=:${btoa(String.fromCharCode(...digest))}:`;
}

/** The components that UCP requires a request's signature to cover. */
export const requiredComponents = (url: string, has: (header: string) => boolean): string[] => [
  '@method',
  '@authority',
  '@path',
  ...(new URL(url).search ? ['@query'] : []),
  ...['ucp-agent', 'signature-agent', 'idempotency-key', 'content-digest', 'content-type'].filter(
    has,
  ),
];
