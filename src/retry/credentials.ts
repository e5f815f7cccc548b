import type { Auth } from '../options.ts';
import { within } from '../runtime.ts';
import { type Call, emit } from './call.ts';

/** The app's credentials for one request. Calls that got a 401 together share one refresh. */
export async function credentials(call: Call, auth: Auth): Promise<HeadersInit | undefined> {
  const { connection, unauthorized } = call;
  if (!unauthorized) return auth();
  call.unauthorized = undefined;
  emit(call, { type: 'refresh' });

  const shared = connection.refresh;
  if (shared && (shared.pending || shared !== unauthorized.stale)) {
    // In a Worker, a refresh dies with the request that began it, and its promise never settles.
    await within(connection.runtime, call.policy.timeoutMs / 2, shared.headers);
    if (!shared.pending) return shared.headers;
    if (connection.refresh !== shared) return connection.refresh?.headers;
  }
  const refresh = {
    pending: true,
    headers: (async () => auth(unauthorized.challenge))().finally(() => {
      refresh.pending = false;
    }),
  };
  connection.refresh = refresh;
  return refresh.headers;
}
