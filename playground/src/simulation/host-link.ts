import { atMost, type Clock, manualClock } from './clock.ts';
import type { Hello, HostMessage, PageMessage, RunState, Side, Welcome } from './messages.ts';
import { incomingResponse, toWire } from './network.ts';
import { announcePresence, whenGone } from './presence.ts';
import type { Host } from './start-host.ts';

/** A page's connection to a run. */
export interface HostLink {
  welcome: Welcome;
  clock: Clock;
  /** Aborts when the page leaves the run. */
  signal: AbortSignal;
  send(message: PageMessage): void;
  fetch(side: Side, request: Request): Promise<Response>;
  /** Holds the clock still until `work` has ended. */
  hold<T>(work: Promise<T>): Promise<T>;
}

export interface LinkListener {
  onTick(now: number, state?: RunState): void;
  onHostGone(): void;
}

/** After this much real time the clock moves on, so that the client's own timeout can end a hang. */
const HOLD_PATIENCE_MS = 10_000;
const WELCOME_PATIENCE_MS = 30_000;

export async function linkToHost(
  { worker }: Host,
  hello: Omit<Hello, 'presence'>,
  listener: LinkListener,
  signal: AbortSignal,
): Promise<HostLink> {
  const { port1: port, port2 } = new MessageChannel();
  worker.postMessage({ ...hello, presence: await announcePresence(signal) }, [port2]);
  const welcome = await new Promise<Welcome>((resolve, reject) => {
    port.onmessage = ({ data }) => resolve(data);
    setTimeout(reject, WELCOME_PATIENCE_MS, new Error('its worker does not answer'));
  });
  whenGone(welcome.presence, listener.onHostGone, signal);

  const send = (message: PageMessage) => {
    if (!signal.aborted) port.postMessage(message);
  };
  const responses = new Map<number, ReturnType<typeof incomingResponse>>();
  const held = new Set<Promise<void>>();
  let requestCount = 0;
  let inTick = false;
  const clock = manualClock(welcome.now, () => inTick || send({ type: 'wake' }));

  function hold<T>(work: Promise<T>): Promise<T> {
    const waiting: Promise<void> = atMost(HOLD_PATIENCE_MS, work).then(() => {
      held.delete(waiting);
    });
    held.add(waiting);
    return work;
  }

  async function tick(now: number): Promise<void> {
    inTick = true;
    clock.advanceTo(now);
    do {
      await Promise.all(held);
      await clock.settled();
    } while (held.size);
    inTick = false;
    send({ type: 'idle', nextAt: clock.nextAt() });
  }

  port.onmessage = ({ data: message }: MessageEvent<HostMessage>) => {
    if (message.type === 'response') responses.get(message.id)?.receive(message);
    else if (message.type === 'tick' && !signal.aborted) {
      listener.onTick(message.now, message.state);
      void tick(message.now);
    }
  };

  async function fetch(side: Side, request: Request): Promise<Response> {
    const id = ++requestCount;
    const wire = await hold(toWire(request));
    request.signal.throwIfAborted();
    const incoming = incomingResponse();
    responses.set(id, incoming);
    request.signal.addEventListener('abort', () => {
      responses.delete(id);
      incoming.receive({ part: 'dropped' });
      send({ type: 'abort', id });
    });
    send({ type: 'fetch', side, id, request: wire });
    return incoming.response;
  }

  return { welcome, clock, signal, send, fetch, hold };
}
