import {
  isCompletion,
  isOpen,
  isPlaced,
  lifeLeft,
  type OperationRecord,
  type Page,
  placeOf,
  readPage,
} from '../journal/record.ts';

/**
 * The page that a name's entries add up to. Locations write without seeing each other, so the last
 * entry is not enough: an order or a doubt in any entry must survive.
 */
export function mergeEntries(entries: unknown[], now: number): unknown {
  const last = entries.at(-1);
  if (entries.length < 2 || !readPage(last)) return last;

  const pages = entries.flatMap((entry) => readPage(entry) ?? []);
  const spent = [...new Set(pages.flatMap((page) => page.spent))];
  const byKey = new Map<string, OperationRecord>();
  for (const record of pages.flatMap((page) => page.records)) {
    const known = byKey.get(record.keyHash);
    const ended = record.state === 'done' || record.state === 'closed';
    if (
      (known?.state === 'done' && record.state !== 'done') ||
      (!ended && spent.includes(record.keyHash))
    )
      continue;
    byKey.delete(record.keyHash);
    byKey.set(record.keyHash, record);
  }
  const orders = [...byKey.values()].filter(isPlaced);
  const byPlace = new Map<string, OperationRecord>();
  for (const record of byKey.values()) {
    // An order settles the doubts that other locations left.
    const isSettled =
      isOpen(record) &&
      isCompletion(record) &&
      orders.some(({ endpoint }) => endpoint === record.endpoint);
    if (isSettled || lifeLeft(record, now) <= 0) continue;
    byPlace.delete(placeOf(record));
    byPlace.set(placeOf(record), record);
  }
  return { version: 1, records: [...byPlace.values()], spent } satisfies Page;
}
