import { durableObjectStore } from 'ucp-retry/durable-object';
import { kvStore } from 'ucp-retry/kv';
import { crowdedRow, overheadRows } from './overhead.js';

export { UcpJournal } from 'ucp-retry/durable-object';

const RECORD = 'x'.repeat(600);
const KEEP = { keepMs: 60_000, listMs: 0, durable: true };

export default {
  async fetch({ url }, { JOURNAL, KEYS }) {
    const stores = {
      'Durable Object': {
        make: (scope) => durableObjectStore(JOURNAL, { scope }),
        // A lease, two writes and a release.
        async floor(name) {
          const stub = JOURNAL.getByName('floor');
          await stub.acquire(name, 'me');
          for (const turn of [1, 2]) await stub.write(name, 'me', turn, RECORD, KEEP);
          await stub.release(name, 'me');
        },
      },
      KV: {
        make: (scope) => kvStore(KEYS, { secret: 's'.repeat(32), scope }),
        // One read and two writes.
        async floor(name) {
          await KEYS.get(name);
          for (const turn of [1, 2]) await KEYS.put(name + turn, RECORD, { expirationTtl: 60 });
        },
      },
    };
    const { pathname, searchParams } = new URL(url);
    if (pathname === '/overhead')
      return Response.json(await overheadRows(stores, searchParams.get('only')));
    const name = searchParams.get('store');
    return Response.json([await crowdedRow(name, stores[name].make)]);
  },
};
