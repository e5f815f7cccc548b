import hostUrl from './host.ts?worker&url';

export interface Host {
  worker: { postMessage(message: unknown, transfer: Transferable[]): void };
  /** Whether it outlives a reload and is shared between tabs. */
  shared: boolean;
}

const HEARTBEAT_MS = 15_000;

/** A shared worker would end with the last tab, and so with a reload. A service worker does not. */
async function startServiceWorker(): Promise<ServiceWorker> {
  const registration = await navigator.serviceWorker.register(hostUrl, { type: 'module' });
  const worker = registration.installing ?? registration.waiting ?? registration.active;
  if (worker?.state === 'installing') {
    await new Promise((resolve) => worker.addEventListener('statechange', resolve));
  }
  if (!worker || worker.state === 'redundant') throw new Error('The worker did not install');
  return worker;
}

async function start(): Promise<Host> {
  try {
    const worker = await startServiceWorker();
    // Browsers stop a service worker that has had no event for about 30 s.
    const heartbeat = setInterval(() => worker.postMessage(null), HEARTBEAT_MS);
    worker.addEventListener('statechange', () => {
      if (worker.state !== 'redundant') return;
      clearInterval(heartbeat);
      host = undefined;
    });
    return { worker, shared: true };
  } catch {
    return { worker: new Worker(hostUrl, { type: 'module' }), shared: false };
  }
}

let host: Promise<Host> | undefined;

export const startHost = (): Promise<Host> => (host ??= start());
