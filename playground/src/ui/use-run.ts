import { useEffect, useState } from 'preact/hooks';
import type { Scenario } from '../scenario/link.ts';
import { type HostLink, linkToHost } from '../simulation/host-link.ts';
import type { RunState } from '../simulation/messages.ts';
import { startHost } from '../simulation/start-host.ts';
import { openStorefront, type Storefront } from '../simulation/storefront.ts';

/** A run as this page sees it. It fills in as the run starts. */
export interface Run {
  id: string;
  now?: number;
  state?: RunState;
  link?: HostLink;
  storefront?: Storefront;
  /** Whether the business outlives a reload. */
  shared?: boolean;
  problem?: string;
  storageRefused?: boolean;
}

const INSECURE =
  'This page is not a secure context, so the browser withholds Web Crypto and Web Locks. Open it over HTTPS, or on localhost.';
const HOST_GONE =
  'The browser has stopped the idle worker that held this run’s business. Press “Run again”.';

/** Joins the run `id`, or starts it, and follows it. */
export function useRun(id: string, { settings, speed }: Scenario): Run {
  const [run, setRun] = useState<Run>({ id });

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let latest: Run = { id };
    let scheduled = false;
    // Ticks can come much faster than the screen draws.
    const update = (change: Partial<Run>) => {
      latest = { ...latest, ...change };
      if (scheduled) return;
      scheduled = true;
      requestAnimationFrame(() => {
        scheduled = false;
        if (!signal.aborted) setRun(latest);
      });
    };

    async function join(): Promise<void> {
      if (!isSecureContext) return update({ problem: INSECURE });
      const host = await startHost();
      if (signal.aborted) return;
      const listener = {
        onTick: (now: number, state = latest.state) => update({ now, state }),
        onHostGone: () => update({ problem: HOST_GONE }),
      };
      const link = await linkToHost(host, { runId: id, settings, speed }, listener, signal);
      const storefront = openStorefront(link, settings);
      update({ link, storefront, shared: host.shared });
      link.send({ type: 'wake' });
      storefront.readRecord('probe').catch(() => update({ storageRefused: true }));
      await storefront.arrive();
    }

    join().catch((error) => {
      const refused = error?.name === 'SecurityError';
      const cause = refused ? 'this browser refuses storage to the page' : error?.message;
      update({ problem: `The simulation could not run: ${cause}.` });
    });
    return () => controller.abort();
  }, [id]);

  useEffect(() => run.link?.send({ type: 'speed', speed }), [run.link, speed]);

  return run.id === id ? run : { id };
}
