import { createClient } from 'ucp-retry';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { expect, onTestFinished, vi } from 'vitest';
import frozen from '../fixtures/records-v1.json';
import { BASKET, via } from './shop.js';

export { frozen };
export const FROZEN = {
  scope: 'frozen buyer',
  secret: 'the secret that the frozen records were made with',
};

/** Puts the wall clock a few minutes after the fixture was made. */
export function rewindClock() {
  vi.useFakeTimers({ toFake: ['Date'], now: frozen.savedAt + 300_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

/**
 * The fixture holds raw records of format 1, one in each state. It is never regenerated: every
 * later release must open it, and act on each record as this one does.
 */
export async function expectFrozenRecordsToWork(store, raw) {
  const business = simulatedBusiness({ origin: 'https://shop.example' });
  const tab = () => createClient({ ...via(business), store });
  for (let count = 0; count < 6; count++) await tab().createCheckout(BASKET);
  const pay = (id, token) => tab().completeCheckout(id, testPayment(token));
  const wasStored = () =>
    JSON.stringify(raw).includes(business.requests.findLast(({ key }) => key).key);

  expect((await tab().resume()).map(({ id, kind }) => `${id} ${kind}`).sort()).toEqual([
    'chk_1 success',
    'chk_2 unknown',
    'chk_4 needs_correction',
    'chk_6 unknown',
  ]);
  expect(await tab().createCheckout(BASKET, { intent: 'basket' })).toMatchObject({
    id: 'chk_1',
    repeat: true,
  });
  expect(await pay('chk_1')).toMatchObject({ kind: 'success', orderId: 'ord_1', repeat: true });
  expect((await pay('chk_2', 'other')).changedFields).toEqual(['payment']);
  expect([(await pay('chk_2')).kind, wasStored()]).toEqual(['success', true]);
  expect([(await pay('chk_3', 'decline')).kind, wasStored()]).toEqual(['needs_correction', false]);
  expect((await pay('chk_5')).retryAt).toBeGreaterThan(frozen.savedAt + 7_000_000);
}
