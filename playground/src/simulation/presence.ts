// A Web Lock ends with its holder, so it tells of a crash that no message could announce.

/** Takes a lock until `signal` aborts or this context ends, and resolves to its name. */
export function announcePresence(signal?: AbortSignal): Promise<string> {
  const name = `ucp-retry-playground ${crypto.randomUUID()}`;
  return new Promise((resolve, reject) => {
    const hold = () =>
      new Promise((release) => {
        resolve(name);
        if (signal?.aborted) release(undefined);
        signal?.addEventListener('abort', release);
      });
    navigator.locks.request(name, hold).catch(reject);
  });
}

export function whenGone(name: string, callback: () => void, signal?: AbortSignal): void {
  navigator.locks.request(name, { mode: 'shared', signal }, callback).catch((error) => {
    if (!signal?.aborted) throw error;
  });
}
