import { createPublicKey, hash } from 'node:crypto';
import { createVerifier, httpbis } from 'http-message-signatures';
import { createClient, memoryStore } from 'ucp-retry';
import { signer } from 'ucp-retry/signing';
import { testPayment } from 'ucp-retry/testing';
import { expect, onTestFinished, test } from 'vitest';
import { makeKeys } from '../support/keys.js';
import { serveBusiness } from '../support/serve.js';
import { BASKET, PROFILE } from '../support/shop.js';

test.each([
  ['ES256', 'ecdsa-p256-sha256'],
  ['ES384', 'ecdsa-p384-sha384'],
  ['Ed25519', 'ed25519'],
])(
  'http-message-signatures verifies %s as it arrives, and rejects a changed key',
  async (name, algorithm) => {
    const { privateKey, publicJwk } = await makeKeys(name);
    const verify = createVerifier(createPublicKey({ key: publicJwk, format: 'jwk' }), algorithm);
    const verifies = (message) =>
      httpbis.verifyMessage(
        { keyLookup: async ({ keyid }) => keyid === 'key-1' && { verify } },
        message,
      );
    const arrived = [];
    const business = await serveBusiness(
      {},
      ({ method, url, headers }) =>
        void arrived.push({ method, url, headers: Object.fromEntries(headers) }),
    );
    onTestFinished(business.close);
    const ucp = createClient({
      endpoint: `${business.endpoint}?shop=a%20b`,
      profile: PROFILE,
      store: memoryStore(),
      sign: signer({ privateKey, keyId: 'key-1' }),
    });

    business.script({ reply: 500 });
    await ucp.completeCheckout((await ucp.createCheckout(BASKET)).id, testPayment('é'));

    expect(arrived.map(({ method }) => method)).toEqual(['POST', 'POST', 'GET', 'POST']);
    expect(await Promise.all(arrived.map(verifies))).toEqual([true, true, true, true]);
    const resend = arrived[3];
    expect(resend.headers['signature-input']).toMatch(
      /^sig1=\("@method" "@authority" "@path" "@query" "ucp-agent" "idempotency-key" "content-digest" "content-type"\);created=\d+;keyid="key-1"$/,
    );
    expect(resend.headers['content-digest']).toBe(
      `sha-256=:${hash('sha256', business.requests[3].body, 'base64')}:`,
    );
    expect(
      await verifies({
        ...resend,
        headers: { ...resend.headers, 'idempotency-key': crypto.randomUUID() },
      }),
    ).toBe(false);
  },
);
