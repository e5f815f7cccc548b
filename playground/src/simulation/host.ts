// The worker that the simulated businesses live in. It handles no fetch events and caches nothing.
import { HostedRun } from './hosted-run.ts';
import type { Hello } from './messages.ts';
import { announcePresence } from './presence.ts';

/** The part of a service worker's scope that is used here. A dedicated worker lacks the optional parts. */
declare const self: {
  skipWaiting?(): void;
  addEventListener(
    type: 'install' | 'message',
    listener: (event: MessageEvent<Hello | null> & { waitUntil?(work: unknown): void }) => void,
  ): void;
};

const MAX_RUNS = 50;
/** Longer than the gap between a hidden tab's heartbeats, which may be a minute. */
const STAY_ALIVE_MS = 90_000;

const runs = new Map<string, HostedRun>();
let presence: Promise<string> | undefined;

self.addEventListener('install', () => self.skipWaiting?.());

self.addEventListener('message', async (event) => {
  event.waitUntil?.(new Promise((resolve) => setTimeout(resolve, STAY_ALIVE_MS)));
  const { data: hello, ports } = event;
  if (!hello || !ports[0]) return;

  // The same id with other settings is another run.
  const key = JSON.stringify([hello.runId, hello.settings]);
  const run = runs.get(key) ?? new HostedRun(hello.settings);
  runs.set(key, run);
  for (const old of [...runs.keys()].slice(0, -MAX_RUNS)) runs.delete(old);
  presence ??= announcePresence();
  run.join(ports[0], hello, await presence);
});
