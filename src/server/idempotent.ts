import * as v from 'valibot';
import { type AskStore, boxed, lockPause, tryLock } from '../journal/acquire.ts';
import { sha256 } from '../journal/hash.ts';
import type { Lock, Store } from '../journal/store.ts';
import {
  atLeast,
  callback,
  checkOptions,
  hasMethods,
  optionError,
  rule,
  runtimeOption,
} from '../options.ts';
import { operations } from '../protocol/operations.ts';
import { DAY, HOUR, type Runtime, systemRuntime, within } from '../runtime.ts';
import { readBytes } from '../transports/read-capped.ts';
import { type GuardRecord, GuardRecordSchema, replay, storeResponse } from './stored-response.ts';
import { isTurnedAway } from './turned-away.ts';

/** The options of `idempotent`. `Env` and `Ctx` are what the handler takes after the request. */
export interface IdempotentOptions<Env = unknown, Ctx = unknown> {
  /**
   * The store of the request's caller, so that no caller is replayed another's response.
   * Scope it by who the caller is, and not by a token that may be refreshed between retries.
   * For a caller who is not known, return the response, such as a 401. It is not stored.
   */
  store: (request: Request, env: Env, ctx: Ctx) => Store | Response | Promise<Store | Response>;
  /** Which requests need no key. Default: GET, HEAD, OPTIONS, and UCP's catalog reads. */
  isRead?: (request: Request) => boolean;
  /** How long a response is replayed. Default 48 hours, and at least 24. */
  keepMs?: number;
  /** How long a duplicate waits for the first request before it gets a 503. Default 2 s. */
  waitMs?: number;
  /** The longest request, and the longest response that can be replayed. Default 1 MiB. */
  maxBodyBytes?: number;
  /** Hears what the handler threw, and why the store failed. Default `console.error`. */
  onError?: (error: unknown) => void;
  runtime?: Runtime;
}

const OptionsSchema = v.strictObject({
  store: rule(
    'a function from a request to its caller’s store',
    (value) => typeof value === 'function',
  ),
  isRead: callback,
  onError: callback,
  keepMs: v.optional(
    rule('at least 24 hours, as UCP requires', (ms) => Number.isFinite(ms) && Number(ms) >= DAY),
  ),
  waitMs: atLeast(0),
  maxBodyBytes: atLeast(1),
  runtime: runtimeOption,
});

interface WorkerContext {
  waitUntil(work: Promise<unknown>): void;
}

const STORE_TIMEOUT_MS = 5000;

// biome-ignore format: a table reads best with one row a line
const REFUSALS = {
  idempotency_key_missing: [400, 'Send an Idempotency-Key header, such as a UUID v4.'],
  idempotency_key_invalid: [400, 'The Idempotency-Key must be 22 to 255 random characters, such as a UUID v4.'],
  idempotency_conflict:    [409, 'This key was used for a different request.'],
  request_too_large:       [413, 'The request body is too large.'],
  result_unknown:          [500, 'The request with this key began, and left no response. It will not run again.'],
  request_in_progress:     [503, 'The request with this key is still running.'],
  storage_unavailable:     [503, 'The request was not run, because its key could not be recorded.'],
} as const;

function refuse(code: keyof typeof REFUSALS): Response {
  const [status, content] = REFUSALS[code];
  return Response.json(
    { code, content },
    { status, headers: status === 503 ? { 'retry-after': '1' } : {} },
  );
}

function isUcpRead({ method, url }: Request): boolean {
  if (/^(GET|HEAD|OPTIONS)$/.test(method)) return true;
  const { pathname } = new URL(url);
  return Object.values(operations).some(
    (row) => row.effect === 'read' && row.method === method && pathname.endsWith(row.path),
  );
}

/**
 * Wraps a fetch handler so that each write runs at most once for its `Idempotency-Key`, and a
 * duplicate gets the first response, byte for byte.
 */
export function idempotent<Env = unknown, Ctx = unknown>(
  handler: (request: Request, env: Env, ctx: Ctx) => Response | Promise<Response>,
  options: IdempotentOptions<Env, Ctx>,
): (request: Request, env?: Env, ctx?: Ctx) => Promise<Response> {
  checkOptions(OptionsSchema, options);
  const { isRead = isUcpRead, keepMs = 48 * HOUR, waitMs = 2000, maxBodyBytes = 1 << 20 } = options;
  const { onError = console.error, runtime = systemRuntime } = options;
  const ask: AskStore = async (work) => {
    let failure: unknown = 'ucp-retry: the store did not answer in time';
    const asked = boxed(work).catch((error) => {
      failure = error;
      return undefined;
    });
    const result = await within(runtime, STORE_TIMEOUT_MS, asked);
    if (!result) onError(failure);
    return result;
  };

  /** The response that a stored value calls for, if the key has been used. */
  function answerFor(value: unknown, requestHash: string): Response | 'unfinished' | undefined {
    if (value === undefined) return;
    const { success, output: record } = v.safeParse(GuardRecordSchema, value);
    if (!success) return 'unfinished';
    if (record.free) return;
    if (record.requestHash !== requestHash) return refuse('idempotency_conflict');
    return record.response ? replay(record.response) : 'unfinished';
  }

  async function runOnce(lock: Lock, requestHash: string, request: Request, rest: [Env, Ctx]) {
    const save = (fields?: Partial<GuardRecord>) =>
      ask(() =>
        lock.write(
          { version: 1, requestHash, ...fields },
          { keepMs, listMs: 0, durable: !fields?.free },
        ),
      );
    if (!(await save())?.value) {
      // The write may have landed all the same, and would then pass for a crash.
      await save({ free: true });
      return refuse('storage_unavailable');
    }
    try {
      const response = await handler(request, ...rest);
      const bytes = new Uint8Array(await response.arrayBuffer());
      if (isTurnedAway(request, response, bytes)) await save({ free: true });
      else if (bytes.length <= maxBodyBytes)
        await save({ response: storeResponse(response, bytes) });
      return new Response(bytes.length ? bytes : null, response);
    } catch (error) {
      onError(error);
      return refuse('result_unknown');
    }
  }

  async function guard(request: Request, key: string, rest: [Env, Ctx]): Promise<Response> {
    // Firefox, where the simulated business also runs, gives a Request no `body`.
    const source =
      'body' in (request as object) ? request : new Response(await request.arrayBuffer());
    const body = await readBytes(source, maxBodyBytes);
    if (!body) return refuse('request_too_large');
    // A copy without the caller's signal, so that a disconnect does not stop the handler midway.
    const copy = () =>
      new Request(request.url, {
        method: request.method,
        headers: request.headers,
        body: body.length ? body : null,
        redirect: request.redirect,
        ...('cf' in request && { cf: request.cf }),
      });
    const { value: store } =
      (await boxed(async () => options.store(copy(), ...rest)).catch(onError)) ?? {};
    if (!store) return refuse('storage_unavailable');
    if (store instanceof Response) return store;
    if (store.derive) {
      throw optionError(
        'the store',
        'one with real exclusion, such as durableObjectStore: KV has no lock and serves stale reads, so two locations would both run the handler',
      );
    }
    const { pathname, search } = new URL(request.url);
    const [place, bodyHash] = await Promise.all([
      sha256(`${request.method} ${pathname} ${key}`),
      sha256(body),
    ]);
    const name = `guard ${place}`;
    const requestHash = search ? await sha256(search + bodyHash) : bodyHash;

    for (const since = runtime.monotonic(); ; ) {
      const taken = await tryLock(ask, store, name);
      const lock = taken?.value;
      try {
        const stored = taken && (await ask(() => store.read(name)));
        if (!stored) return refuse('storage_unavailable');
        const answer = answerFor(stored.value, requestHash);
        if (typeof answer === 'object') return answer;
        // Unfinished, and nobody holds the lock: the handler crashed, maybe after it had acted.
        if (lock && answer) return refuse('result_unknown');
        if (lock) return await runOnce(lock, requestHash, copy(), rest);
      } finally {
        if (lock) await ask(() => lock.release());
      }
      const waitedMs = runtime.monotonic() - since;
      if (waitedMs >= waitMs) return refuse('request_in_progress');
      await within(runtime, lockPause(runtime, 100 + waitedMs));
    }
  }

  return async (request, env, ctx) => {
    const rest = [env, ctx] as [Env, Ctx];
    if (isRead(request)) return handler(request, ...rest);
    // The IETF draft sends the key as a quoted string.
    const key = request.headers.get('idempotency-key')?.replace(/^"(.*)"$/, '$1');
    if (!key) return refuse('idempotency_key_missing');
    if (!/^[!-~]{22,255}$/.test(key) || new Set(key).size < 6)
      return refuse('idempotency_key_invalid');

    const response = guard(request, key, rest);
    if (hasMethods('waitUntil')(ctx)) (ctx as WorkerContext).waitUntil(response.catch(() => {}));
    return response;
  };
}
