import { type Payload, payloadText } from '../protocol/payload.ts';
import type { Runtime } from '../runtime.ts';
import { sha256 } from './hash.ts';
import type { OperationRecord } from './record.ts';

/** `uuid` is a UUID v4, which UCP's schemas require. `hex` is 256 bits as 64 hex digits. */
export type KeyFormat = 'uuid' | 'hex';

export type Fingerprint = Pick<OperationRecord, 'payloadHash' | 'fields'>;
export type Identity = Fingerprint & Pick<OperationRecord, 'key' | 'keyHash'>;

/** A hash that only the holder of a secret can repeat, so that no card number is guessable. */
export type KeyedHash = (text: string) => Promise<string>;

export const saltedWith =
  (key: string): KeyedHash =>
  (text) =>
    sha256(key + text);

const short = async (hash: Promise<string>) => (await hash).slice(0, 32);

export const hashKey = (key: string): Promise<string> => short(sha256(key));

export async function fingerprint(
  hash: KeyedHash,
  payload: Payload,
  withFields: boolean,
): Promise<Fingerprint> {
  const hashOf = (fields: Payload) => short(hash(payloadText(fields)));
  const whole = hashOf(payload);
  // Most completions have one field, and hashing is most of what they cost.
  const fields = (withFields ? payload : []).map(async (field) => ({
    name: field[0],
    hash: await (payload.length > 1 ? hashOf([field]) : whole),
  }));
  return { fields: await Promise.all(fields), payloadHash: await whole };
}

export async function randomIdentity(
  { uuid }: Runtime,
  format: KeyFormat | undefined,
  payload: Payload,
  withFields: boolean,
): Promise<Identity> {
  const key = format === 'hex' ? await sha256(uuid() + uuid() + uuid()) : uuid();
  const [keyHash, print] = await Promise.all([
    hashKey(key),
    fingerprint(saltedWith(key), payload, withFields),
  ]);
  return { key, keyHash, ...print };
}

/**
 * The first key in this payload's sequence that is not spent. A process that has missed an answer
 * can only pick an earlier key, which the business replays.
 */
export async function derivedIdentity(
  derive: KeyedHash,
  format: KeyFormat | undefined,
  payload: Payload,
  operation: string,
  spent: string[],
): Promise<Identity> {
  const print = await fingerprint(derive, payload, true);
  for (let count = 0; ; count++) {
    const hex = await derive(`key ${operation} ${print.payloadHash} ${count}`);
    const key =
      format === 'hex' ? hex : hex.replace(/(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
    const keyHash = await hashKey(key);
    if (!spent.includes(keyHash)) return { key, keyHash, ...print };
  }
}

export function changedFields(...prints: [Fingerprint, Fingerprint]): string[] {
  const all = prints.flatMap(({ fields }) => fields);
  const alone = all.filter(
    (field) =>
      !all.some(
        (other) => other !== field && other.name === field.name && other.hash === field.hash,
      ),
  );
  return [...new Set(alone.map(({ name }) => name))].sort();
}
