import { createSignature } from 'http-message-sig';
import * as v from 'valibot';
import { utf8 } from '../journal/hash.ts';
import { checkOptions, optionError, rule, type Sign } from '../options.ts';
import { isObject } from '../protocol/json.ts';
import {
  algorithmOf,
  contentDigest,
  importJwk,
  isCryptoKey,
  requiredComponents,
} from './algorithms.ts';

/** The options of `signer`. */
export interface SignerOptions {
  /** A P-256, P-384 or Ed25519 private key. It belongs in a Worker, and never in a page. */
  privateKey: CryptoKey | JsonWebKey;
  /** The `kid` of the public key in your profile. */
  keyId: string;
}

const PRIVATE_KEY = 'a P-256, P-384 or Ed25519 private key, as a CryptoKey or a parsed JWK';

const OptionsSchema = v.strictObject({
  privateKey: rule(PRIVATE_KEY, (key) => isObject(key) && (key.type === 'private' || key.d)),
  keyId: rule('printable ASCII text', (id) => typeof id === 'string' && /^[ -~]+$/.test(id)),
});

/** RFC 9421 request signatures with `Content-Digest`, a value for the client's `sign`. */
export function signer(options: SignerOptions): Sign {
  checkOptions(OptionsSchema, options);
  const { privateKey, keyId } = options;
  const algorithm = algorithmOf(privateKey);
  if (!algorithm) throw optionError('privateKey', PRIVATE_KEY);
  let key: CryptoKey | undefined;

  return async ({ method, url, headers, body }) => {
    key ??= isCryptoKey(privateKey) ? privateKey : await importJwk(privateKey, algorithm, 'sign');
    const signingKey = key;
    const digest: Record<string, string> = body
      ? { 'content-digest': await contentDigest(utf8(body)) }
      : {};
    const all = { ...headers, ...digest };
    const components = requiredComponents(url, (name) => name in all);
    const { signature, signatureInput } = await createSignature(
      {
        kind: 'request',
        method,
        targetUri: url,
        // The library refuses any field that is not ASCII, even one that it does not sign.
        fields: Object.entries(all)
          .filter(([name]) => components.includes(name))
          .map(([name, value]) => ({ name, value })),
      },
      {
        label: 'sig1',
        components,
        // UCP leaves out `alg`: the verifier takes it from the key.
        parameters: { created: Math.floor(Date.now() / 1000), keyid: keyId },
        signer: {
          algorithm: algorithm.id,
          sign: async (base) =>
            new Uint8Array(
              await crypto.subtle.sign(algorithm, signingKey, base as Uint8Array<ArrayBuffer>),
            ),
        },
      },
    );
    return { ...digest, signature, 'signature-input': signatureInput };
  };
}
