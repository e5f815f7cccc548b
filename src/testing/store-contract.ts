import { createClient } from '../client.ts';
import type { Lock, Store } from '../journal/store.ts';
import { toPayload } from '../protocol/payload.ts';
import { HOUR } from '../runtime.ts';
import { simulatedBusiness } from './business.ts';
import { testPayment } from './payment.ts';

/** One rule of the contract. `run` rejects if the store breaks it. */
export interface ContractCase {
  name: string;
  run(): Promise<void>;
}

const KEEP = { keepMs: HOUR, listMs: HOUR, durable: true };

function expectEqual(actual: unknown, expected: unknown, what: string): void {
  const [got, wanted] = [actual, expected].map((value) => toPayload({ value })[0]?.[1]);
  if (got !== wanted) throw new Error(`${what}: expected ${wanted}, got ${got}`);
}

async function take(store: Store, name: string): Promise<Lock> {
  const lock = await store.lock(name);
  if (!lock) throw new Error(`The lock on "${name}" was free, and was not granted`);
  return lock;
}

async function put(store: Store, name: string, ...values: unknown[]): Promise<void> {
  const lock = await take(store, name);
  try {
    for (const value of values)
      expectEqual(await lock.write(value, KEEP), true, 'A write under the lock');
  } finally {
    await lock.release();
  }
}

/**
 * The rules that every store must keep, for any test runner:
 * `for (const { name, run } of storeContract(makeStore)) test(name, run)`.
 * Stores made with one scope must share their records. Each case uses scopes of its own.
 */
export function storeContract(
  makeStore: (scope: string) => Store | Promise<Store>,
): ContractCase[] {
  type Open = (suffix?: string) => Store | Promise<Store>;
  const cases: Record<string, (store: Store, open: Open) => Promise<void>> = {
    async 'an empty store reads and lists nothing'(store) {
      expectEqual(await store.read('a'), undefined, 'A read');
      expectEqual(await store.list(), [], 'The list');
    },
    async 'the last write is read back, also by another instance'(store, open) {
      const last = { text: 'é😀"\n', list: [1, null] };
      await put(store, 'a', { turn: 1 }, { turn: 2 }, last);
      expectEqual(await store.read('a'), last, 'A read');
      expectEqual(await (await open()).read('a'), last, 'Another instance’s read');
    },
    async 'a stored value is a copy'(store) {
      const value = { turn: 1 };
      await put(store, 'a', value);
      value.turn++;
      Object.assign((await store.read('a')) as object, { turn: 3 });
      expectEqual(await store.read('a'), { turn: 1 }, 'A read');
    },
    async 'names of any shape stay apart, and are listed once each'(store) {
      const names = ['a', 'a/0', 'a ', 'A', '__proto__', "é😀%_'", 'x'.repeat(2000)].sort();
      for (const name of names) await put(store, name, { old: true }, { name });
      const listed = (await store.list()).sort(([a], [b]) => (a < b ? -1 : 1));
      expectEqual(
        listed,
        names.map((name) => [name, { name }]),
        'The list',
      );
    },
    async 'a lock has one holder, and does not block other names or reads'(store, open) {
      await put(store, 'a', { turn: 1 });
      const tries = Array.from({ length: 10 }, async () => (await open()).lock('a'));
      const granted = (await Promise.all(tries)).flatMap((lock) => lock ?? []);
      try {
        expectEqual(granted.length, 1, 'Holders of one lock');
        expectEqual(await store.read('a'), { turn: 1 }, 'A read');
        await put(store, 'b', {});
      } finally {
        for (const lock of granted) await lock.release();
      }
      await put(store, 'a', { turn: 2 });
    },
    async 'a released lock can neither write nor release its successor'(store) {
      const old = await take(store, 'a');
      await old.release();
      const successor = await take(store, 'a');
      try {
        await successor.write({ by: 'successor' }, KEEP);
        expectEqual(await old.write({ by: 'old' }, KEEP), false, 'A write after the release');
        await old.release();
        expectEqual(!!(await store.lock('a')), false, 'A second holder');
        expectEqual(await store.read('a'), { by: 'successor' }, 'A read');
      } finally {
        await successor.release();
      }
    },
    async 'scopes share neither records nor locks, even when one is a prefix of another'(
      store,
      open,
    ) {
      await put(store, 'a', { mine: true });
      const lock = await take(store, 'a');
      try {
        for (const suffix of ['1', ':a', '/', ' a']) {
          const other = await open(suffix);
          expectEqual(
            [await other.list(), (await other.read('a')) ?? null],
            [[], null],
            'Another scope',
          );
          await put(other, 'a', { mine: false });
        }
        expectEqual(await store.list(), [['a', { mine: true }]], 'The list');
      } finally {
        await lock.release();
      }
    },
    async 'a completion in doubt is found by the next client, and charged once'(store, open) {
      const business = simulatedBusiness({ temper: 'rerun' });
      const options = {
        endpoint: business.endpoint,
        profile: 'https://platform.example/ucp',
        fetch: business.fetch,
      };
      const first = createClient({ ...options, store });
      const { id = '' } = await first.createCheckout({
        line_items: [{ item: { id: 'roses' }, quantity: 1 }],
      });
      business.script({ when: 'after', reply: 'reset' });
      const lost = await first.completeCheckout(id, testPayment(), { policy: { maxRequests: 1 } });
      const resumed = await createClient({ ...options, store: await open() }).resume();
      expectEqual(
        [lost.kind, resumed.map(({ kind }) => kind), business.ledger.length],
        ['unknown', ['success'], 1],
        'The outcome, the resumed outcomes and the charges',
      );
    },
  };
  return Object.entries(cases).map(([name, check]) => ({
    name,
    async run() {
      const scope = crypto.randomUUID();
      const open: Open = (suffix = '') => makeStore(scope + suffix);
      await check(await open(), open);
    },
  }));
}
