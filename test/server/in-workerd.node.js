import { expect, onTestFinished, test } from 'vitest';
import { bundle, startWorker } from '../support/processes.js';

test('in workerd the handler gets request.cf, and a replay decodes as the first response did', async () => {
  const worker = await startWorker({ script: await bundle('test/server/guarded-worker.js') });
  onTestFinished(worker.kill);
  for (const encodeBody of ['automatic', 'manual']) {
    const init = { method: 'POST', headers: { 'idempotency-key': crypto.randomUUID() } };
    for (const replayed of [null, 'true']) {
      const response = await fetch(`${worker.origin}/${encodeBody}`, init);
      expect([response.headers.get('idempotent-replayed'), await response.text()]).toEqual([
        replayed,
        'NZ',
      ]);
    }
  }
});
