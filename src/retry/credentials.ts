import type { Auth } from '../options.ts';
import { type Call, emit, withinCall } from './call.ts';

/** Waits for another call's refresh for as long as one may take, and then gives it up for dead. */
export async function awaitRefresh(call: Call): Promise<void> {
  const { connection, options, policy } = call;
  const { refresh, runtime } = connection;
  if (!refresh?.pending) return;
  await withinCall(call, policy.timeoutMs, refresh.headers);
  // In a Worker, a refresh dies with the request that began it.
  const hasDied =
    refresh.pending && runtime.monotonic() < call.deadline && !options.signal?.aborted;
  if (hasDied && connection.refresh === refresh) connection.refresh = undefined;
}

/** The app's credentials for one request. Calls that got a 401 together share one refresh. */
export async function credentials(call: Call, auth: Auth): Promise<HeadersInit | undefined> {
  const { connection, unauthorized } = call;
  if (!unauthorized) return auth();
  call.unauthorized = undefined;
  emit(call, { type: 'refresh' });

  const shared = connection.refresh;
  if (shared && shared !== unauthorized.stale) return shared.headers;
  const refresh = {
    pending: true,
    headers: (async () => auth(unauthorized.challenge))().finally(() => {
      refresh.pending = false;
    }),
  };
  connection.refresh = refresh;
  return refresh.headers;
}
