import type { Store } from '../journal/store.ts';
import type { Runtime } from '../runtime.ts';
import { idempotent } from '../server/idempotent.ts';
import { memoryStore } from '../stores/memory.ts';
import type { Decoded } from './bindings.ts';
import { type Answer, protocolError } from './documents.ts';

/**
 * What a business does with a duplicate that arrives while the first request still runs:
 * `wait` for it and replay its answer, `reject` it with a 409, or `rerun` it and charge again.
 */
export type Temper = 'wait' | 'reject' | 'rerun';

/** A write on its way to the shop. */
export interface Write {
  request: Request;
  text: string;
  respond: Decoded['respond'];
  run(): Promise<Answer>;
}

/** A simulated business may forget a key sooner than the guard would allow. */
const forgetful = (store: Store, keepMs: number): Store => ({
  ...store,
  async lock(name) {
    const lock = await store.lock(name);
    return lock && { ...lock, write: (value, kept) => lock.write(value, { ...kept, keepMs }) };
  },
});

export function keyKeeper(
  temper: Temper,
  keyLifeMs: number,
  runtime: Runtime,
): (write: Write) => Promise<Response> {
  if (temper === 'wait') {
    const store = forgetful(memoryStore({ runtime, maxRecords: 1e6 }), keyLifeMs);
    const guarded = idempotent(
      async (_: Request, { respond, run }: Write) => respond(await run()),
      {
        store: () => store,
        isRead: () => false,
        waitMs: 60_000,
        runtime,
      },
    );
    return (write) => {
      const { url, method, headers } = write.request;
      return guarded(new Request(url, { method, headers, body: write.text || null }), write);
    };
  }

  const keys = new Map<string, { request: string; expiresAt: number; answer?: Answer }>();
  return async ({ request, text, respond, run }) => {
    const key = request.headers.get('idempotency-key');
    if (!key) return respond(await run());
    const stored = keys.get(key);
    const known = stored && stored.expiresAt > runtime.now() ? stored : undefined;
    const entry = known ?? {
      request: `${request.url} ${text}`,
      expiresAt: runtime.now() + keyLifeMs,
    };
    if (
      entry.request !== `${request.url} ${text}` ||
      (known && !known.answer && temper === 'reject')
    ) {
      return respond(protocolError(409, 'idempotency_conflict', 'This key is in use.'));
    }
    if (entry.answer) return respond(entry.answer);
    keys.set(key, entry);
    const answer = await run();
    entry.answer ??= answer;
    return respond(answer);
  };
}
