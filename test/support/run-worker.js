import { convertV4MiniflareOptions, Miniflare } from 'miniflare';

process.once('message', async ({ storage, ...options }) => {
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: '127.0.0.1',
      modules: true,
      compatibilityDate: '2026-12-01',
      kvNamespaces: ['KEYS'],
      durableObjects: { JOURNAL: { className: 'UcpJournal', useSQLite: true } },
      resourcePersistencePath: storage,
      unsafeDirectSockets: [{ host: '127.0.0.1' }],
      ...options,
    }),
  );
  process.once('disconnect', () => miniflare.dispose());
  process.send((await miniflare.unsafeGetDirectURL()).origin);
});
