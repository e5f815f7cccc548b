import {
  isOpen,
  isPlaced,
  latestOpen,
  type OperationRecord,
  readPage,
  resumableFor,
} from '../journal/record.ts';
import type { CallOptions } from '../options.ts';
import type { Outcome } from '../outcome.ts';
import type { Operation } from '../protocol/operations.ts';
import { type Call, startCall } from './call.ts';
import { conclude, type Ending } from './conclude.ts';
import type { Connection } from './connection.ts';
import { follow, repeat, withoutJournal } from './follow.ts';
import { holdPage, release } from './held-page.ts';
import { askInTime } from './lock-line.ts';
import { keepWait } from './recording.ts';

/** Stands for an operation that this client has no row for, and so cannot read. */
const NO_ROW = { effect: 'action' } as Operation;

/** Follows the endpoint's unfinished operations by reading. */
export async function resume(
  connection: Connection,
  table: Record<string, Operation>,
  options: CallOptions,
): Promise<Outcome[]> {
  const { runtime, route, origin } = connection;
  const whole = startCall(connection, { name: 'resume', operation: NO_ROW }, options);
  const listed = await askInTime(whole, () => connection.options.store.list());
  // An empty array would claim that nothing is in doubt.
  if (!listed) {
    return [
      conclude(whole, {
        kind: 'unknown',
        layer: 'transport',
        code: 'store_failed',
        reason: 'store_failed',
      }),
    ];
  }

  const outcomes = listed.value.flatMap(([page, value]) => {
    const [, at, resource, id] = /^(\S+) (\S+) (.*)/s.exec(page) ?? [];
    if (at !== origin) return [];
    const records: Pick<OperationRecord, 'operation' | 'id' | 'kind'>[] = readPage(
      value,
    )?.records.filter(
      (record) => record.endpoint === route.endpoint && resumableFor(record, runtime.now()) > 0,
    ) ?? [
      resource === 'checkout'
        ? { operation: 'completeCheckout', id }
        : { operation: `${resource}` },
    ];

    // One outcome for each operation, however many processes have left a record of it.
    const byOperation = new Map(records.map((record) => [record.operation, record]));
    return [...byOperation.values()].map(async ({ operation: name, id, kind }) => {
      if (!kind) whole.budget.sharers++;
      const call = startCall(connection, { name, operation: table[name] ?? NO_ROW, id }, options);
      call.budget = whole.budget;
      call.deadline = whole.deadline;
      const ending = await resumeOne(call, page);
      return ending ? conclude(call, ending) : [];
    });
  });
  const found = (await Promise.all(outcomes)).flat();
  conclude(whole, { kind: 'success', reason: 'answered' });
  return found;
}

async function resumeOne(call: Call, page: string): Promise<Ending | undefined> {
  const held = await holdPage(call, page);
  if (typeof held === 'string') return withoutJournal(call, held);
  // Looked up again: another tab may have ended the operation while we waited for the lock.
  const records = held.records.filter(
    ({ operation, endpoint }) =>
      operation === call.name && endpoint === call.connection.route.endpoint,
  );
  const record = records.find(isPlaced) ?? latestOpen(records) ?? records.at(-1);
  try {
    if (record && isOpen(record)) {
      keepWait(call, record, true);
      return (await follow(call, held, call.operation, record)).ending;
    }
  } finally {
    await release(call, held);
  }
  return record?.kind ? repeat(call, record) : undefined;
}
