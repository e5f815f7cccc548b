import { indexedDbStore } from 'ucp-retry/indexeddb';
import { test } from 'vitest';
import { expectFrozenRecordsToWork, FROZEN, frozen, rewindClock } from '../support/frozen.js';
import { withTable } from '../support/raw-indexeddb.js';

test('IndexedDB records of format 1 open whole', async () => {
  rewindClock();
  await withTable((table) => frozen.indexedDb.map(([key, entry]) => table.put(entry, key)));
  await expectFrozenRecordsToWork(indexedDbStore({ scope: FROZEN.scope }), frozen.indexedDb);
});
