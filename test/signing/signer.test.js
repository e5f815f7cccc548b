import { signer } from 'ucp-retry/signing';
import { testPayment } from 'ucp-retry/testing';
import { expect, test } from 'vitest';
import { ALGORITHMS, makeKeys } from '../support/keys.js';
import { openShop } from '../support/shop.js';

test.each(
  Object.keys(ALGORITHMS).flatMap((name) => [
    [name, 'rest'],
    [name, 'mcp'],
  ]),
)('%s signs reads and resends over %s, from a CryptoKey or a JWK', async (name, transport) => {
  const { privateKey, privateJwk, publicJwk } = await makeKeys(name);
  const client = { sign: signer({ privateKey, keyId: 'key-1' }) };
  const { tab, id, business, sent } = await openShop({
    transport,
    signingKeys: [publicJwk],
    client,
  });
  business.script({ reply: 500 });
  const ucp = tab({ sign: signer({ privateKey: privateJwk, keyId: 'key-1' }) });
  expect((await ucp.completeCheckout(id, testPayment())).kind).toBe('success');
  expect([sent().length, sent('getCheckout')[0].status]).toEqual([2, 200]);
});

test('the simulated business refuses a missing, unknown or wrong signature', async () => {
  const [ours, theirs] = [await makeKeys('ES256'), await makeKeys('ES256')];
  const sign = signer({ privateKey: ours.privateKey, keyId: 'key-1' });
  const { tab, id, business } = await openShop({ signingKeys: [ours.publicJwk], client: { sign } });
  const codeWith = async (sign) => {
    const { kind, code } = await tab({ sign }).completeCheckout(id, testPayment());
    return `${kind} ${code}`;
  };
  expect(await codeWith(undefined)).toBe('rejected signature_missing');
  expect(await codeWith(signer({ privateKey: ours.privateKey, keyId: 'key-2' }))).toBe(
    'rejected key_not_found',
  );
  expect(await codeWith(signer({ privateKey: theirs.privateKey, keyId: 'key-1' }))).toBe(
    'rejected signature_invalid',
  );
  expect(await codeWith((request) => sign({ ...request, body: '{}' }))).toBe(
    'rejected digest_mismatch',
  );
  expect(business.ledger).toEqual([]);
});

test('a header that is not signed need not be ASCII', async () => {
  const sign = signer({ privateKey: (await makeKeys('ES256')).privateKey, keyId: 'key-1' });
  const request = { method: 'GET', url: 'https://shop.example/', headers: { 'x-name': 'café' } };
  expect((await sign(request))['signature-input']).toMatch(
    /^sig1=\("@method" "@authority" "@path"\)/,
  );
});

test('a key that cannot sign is refused by name', async () => {
  const { publicJwk, privateJwk } = await makeKeys('ES256');
  for (const privateKey of [
    publicJwk,
    JSON.stringify(privateJwk),
    { ...privateJwk, crv: 'P-521' },
  ]) {
    expect(() => signer({ privateKey, keyId: 'a' })).toThrow(/privateKey must be a P-256/);
  }
  expect(() => signer({ privateKey: privateJwk, keyId: 'a\r\n' })).toThrow(/keyId/);
});
