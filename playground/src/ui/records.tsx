import { useEffect, useState } from 'preact/hooks';

import { Facts } from './facts.tsx';
import type { Run } from './use-run.ts';

type StoredPage = { records?: Record<string, string | number | undefined>[] } | null | undefined;

/** What the client has put in IndexedDB for this run, read back from there. */
export function Records({ run: { state, storefront } }: { run: Run }) {
  const [pages, setPages] = useState<StoredPage[]>([]);

  const storeUses = state?.ucp.events.filter(({ type }) => type === 'store').length;

  useEffect(() => {
    let stale = false;
    Promise.all(state?.recordNames.map((name) => storefront?.readRecord(name)) ?? []).then(
      (values) => stale || setPages(values as StoredPage[]),
      () => stale || setPages([]),
    );
    return () => {
      stale = true;
    };
  }, [storefront, storeUses]);

  const records = pages.flatMap((page) => page?.records ?? []);
  return (
    <section class="card records" aria-label="Stored records">
      <header>
        <h3>Stored records</h3>
        <span class="aside">Read from this browser’s IndexedDB</span>
      </header>
      {records.map((record) => (
        <Facts
          key={record.key}
          facts={[
            ['State', record.state],
            ['Operation', record.operation],
            ['Checkout', record.id],
            ['Order', record.orderId],
            ['Transport', record.transport],
            ['Key', record.key],
            ['Key hash', record.keyHash],
            ['Payload hash', record.payloadHash],
          ]}
        />
      ))}
      {records.length ? (
        <>
          <p class="aside">A key and hashes are kept. The card and the payload never are.</p>
          <details>
            <summary>As stored</summary>
            <pre>{JSON.stringify(pages, null, 2)}</pre>
          </details>
        </>
      ) : (
        <p class="aside">Nothing is stored for this run.</p>
      )}
    </section>
  );
}
