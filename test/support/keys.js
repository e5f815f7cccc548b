export const ALGORITHMS = {
  ES256: { name: 'ECDSA', namedCurve: 'P-256' },
  ES384: { name: 'ECDSA', namedCurve: 'P-384' },
  Ed25519: { name: 'Ed25519' },
};

export async function makeKeys(name) {
  const { privateKey, publicKey } = await crypto.subtle.generateKey(ALGORITHMS[name], true, [
    'sign',
    'verify',
  ]);
  const jwk = (key) => crypto.subtle.exportKey('jwk', key);
  return {
    privateKey,
    privateJwk: await jwk(privateKey),
    publicJwk: { ...(await jwk(publicKey)), kid: 'key-1' },
  };
}
