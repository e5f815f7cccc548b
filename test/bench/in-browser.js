import { promisifyRequest } from 'idb-keyval';
import { indexedDbStore } from 'ucp-retry/indexeddb';
import { crowdedRow, overheadRows } from './overhead.js';

const make = (scope) => indexedDbStore({ scope });
const opening = indexedDB.open('floor');
opening.onupgradeneeded = () => opening.result.createObjectStore('records');
const database = await promisifyRequest(opening);
const record = { text: 'x'.repeat(600) };

/** One lock, one strict write and one plain write. */
const floor = (name) =>
  navigator.locks.request(name, async () => {
    for (const durability of ['strict', 'relaxed']) {
      const transaction = database.transaction('records', 'readwrite', { durability });
      transaction.objectStore('records').put(record, name);
      await promisifyRequest(transaction);
    }
  });

/** One lock and one read, with no request. */
const updateFloor = () =>
  navigator.locks.request('update', () =>
    promisifyRequest(database.transaction('records').objectStore('records').get('update')),
  );

globalThis.overhead = (only) => overheadRows({ IndexedDB: { make, floor, updateFloor } }, only);
globalThis.crowded = async () => [await crowdedRow('IndexedDB', make)];
