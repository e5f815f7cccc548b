import { verifySignature } from 'http-message-sig';
import { utf8 } from '../journal/hash.ts';
import {
  algorithmOf,
  contentDigest,
  importJwk,
  requiredComponents,
} from '../signing/algorithms.ts';
import { type Answer, protocolError } from './documents.ts';

/** A platform's public key, as in its profile's `keys`. */
export type PublicJwk = JsonWebKey & { kid: string };

/** The refusal that a request's signature earns, if any. */
export async function checkSignature(
  request: Request,
  text: string,
  keys: PublicJwk[],
): Promise<Answer | undefined> {
  const { headers } = request;
  if (!headers.has('signature'))
    return protocolError(401, 'signature_missing', 'Requests must be signed.');
  if (text && headers.get('content-digest') !== (await contentDigest(utf8(text)))) {
    return protocolError(400, 'digest_mismatch', 'The body does not match Content-Digest.');
  }
  let isKeyMissing = false;
  try {
    await verifySignature(request, {
      policy: {
        algorithms: keys.flatMap((key) => algorithmOf(key)?.id ?? []),
        requiredComponents: requiredComponents(request.url, (name) => headers.has(name)),
        requiredParameters: ['keyid'],
      },
      async resolveVerifier({ parameters }) {
        const jwk = keys.find(({ kid }) => kid === parameters.keyid);
        const algorithm = jwk && algorithmOf(jwk);
        isKeyMissing = !algorithm;
        if (!algorithm) throw new Error('No such key');
        const key = await importJwk(jwk, algorithm, 'verify');
        return {
          algorithm: algorithm.id,
          verify: (base, signature) =>
            crypto.subtle.verify(algorithm, key, signature as BufferSource, base as BufferSource),
        };
      },
    });
  } catch {
    return isKeyMissing
      ? protocolError(401, 'key_not_found', 'The platform has published no such key.')
      : protocolError(401, 'signature_invalid', 'The signature does not verify.');
  }
}
