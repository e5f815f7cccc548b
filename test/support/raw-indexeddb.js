import { promisifyRequest } from 'idb-keyval';
import { indexedDbStore } from 'ucp-retry/indexeddb';

/** Works on the store's table behind its back. */
export async function withTable(work) {
  await indexedDbStore().list();
  const database = await promisifyRequest(indexedDB.open('ucp-retry'));
  const transaction = database.transaction('records', 'readwrite');
  const result = work(transaction.objectStore('records'));
  await promisifyRequest(transaction);
  database.close();
  return result;
}

export async function rawEntries() {
  const [keys, values] = await withTable((table) => [table.getAllKeys(), table.getAll()]);
  return keys.result.map((key, index) => [key, values.result[index]]);
}
