import { type SimulatedBusiness, simulatedBusiness } from 'ucp-retry/testing';
import { replyFor } from '../scenario/replies.ts';
import type { Settings } from '../scenario/settings.ts';
import { atMost, manualClock } from './clock.ts';
import {
  type Hello,
  type HostMessage,
  ORIGIN,
  type PageMessage,
  type RunState,
  type Side,
  type SideLog,
} from './messages.ts';
import { deliver } from './network.ts';
import { pacer } from './pacer.ts';
import { whenGone } from './presence.ts';

interface Page {
  number: number;
  send(message: HostMessage): void;
  /** Set while the page owes an answer to a tick. */
  answer?: () => void;
  nextAt: number;
  seenVersion: number;
  openCalls: number;
  requests: Map<number, AbortController>;
}

/** How long after the first send a crash scenario stops the clock for the visitor. */
const CUE_AFTER_MS = 1000;
/** A tab that the browser has frozen is left behind after this much real time. */
const PAGE_PATIENCE_MS = 12_000;

/**
 * One run of a scenario: two businesses, and the clock that they share with every page. The clock
 * moves only when all are idle, so speed and a busy machine do not change what happens.
 */
export class HostedRun {
  #clock = manualClock(Date.now());
  #scope = crypto.randomUUID();
  #pace = pacer();
  #pages = new Set<Page>();
  #pagesSeen = 0;
  #businesses: Record<Side, SimulatedBusiness>;
  #state: RunState;
  #version = 0;
  #speed = 1;
  #ticking = false;
  /** Whether a message has crossed since the last tick, which makes the pages' answers stale. */
  #stirred = false;
  #awaitsCue: boolean;
  #pauseAt = Infinity;

  constructor(settings: Settings) {
    const ucp = this.#openBusiness(settings);
    const plain = this.#openBusiness(settings);
    const logOf = ({ ledger, requests }: SimulatedBusiness): SideLog => ({
      events: [],
      outcomes: [],
      callers: {},
      ledger,
      requests,
    });
    this.#businesses = { ucp, plain };
    this.#state = { ucp: logOf(ucp), plain: logOf(plain), recordNames: [], phase: 'running' };
    this.#awaitsCue = settings.buyer !== 'once' && settings.buyer !== 'double_click';
  }

  join(port: MessagePort, hello: Hello, presence: string): void {
    const page: Page = {
      number: ++this.#pagesSeen,
      send: (message) => port.postMessage(message),
      nextAt: Infinity,
      seenVersion: -1,
      openCalls: 0,
      requests: new Map(),
    };
    const arrival = page.number === 1 ? 'first' : this.#awaitsCue ? 'cued' : 'later';
    if (arrival === 'cued') this.#carryOn();
    this.#speed = hello.speed;
    this.#setPhase('running');
    this.#pages.add(page);
    port.onmessage = ({ data }) => this.#receive(page, data);
    whenGone(hello.presence, () => this.#leave(page));
    page.send({
      type: 'welcome',
      now: this.#clock.now(),
      state: this.#state,
      scope: this.#scope,
      arrival,
      presence,
    });
  }

  #openBusiness({ temper, chargeMs, faults }: Settings): SimulatedBusiness {
    const onChange = () => this.#version++;
    const runtime = this.#clock;
    const business = simulatedBusiness({ origin: ORIGIN, temper, chargeMs, runtime, onChange });
    business.script(
      ...faults.map(({ reply, retryAfter, on, when, times }) => ({
        reply: replyFor(reply, retryAfter),
        on: on === 'read' ? ('getCheckout' as const) : undefined,
        when,
        times,
      })),
    );
    return business;
  }

  #setPhase(phase: RunState['phase']): void {
    this.#state.phase = phase;
    this.#version++;
  }

  #carryOn(): void {
    this.#awaitsCue = false;
    this.#pauseAt = Infinity;
  }

  #leave(page: Page): void {
    this.#pages.delete(page);
    page.answer?.();
    for (const { callers } of [this.#state.ucp, this.#state.plain]) {
      for (const caller of Object.values(callers)) {
        if (caller.page === page.number) caller.goneAt = this.#clock.now();
      }
    }
    this.#pauseAt = Infinity;
    this.#version++;
    this.#stir();
  }

  #receive(page: Page, message: PageMessage): void {
    if (message.type === 'idle') {
      page.nextAt = message.nextAt;
      page.answer?.();
      page.answer = undefined;
      // The answer of a tab that was frozen finds the clock stopped.
      if (this.#ticking) return;
    } else if (message.type === 'fetch') {
      const { id, side, request } = message;
      const controller = new AbortController();
      page.requests.set(id, controller);
      deliver(this.#businesses[side], this.#clock, request, controller.signal, (part) => {
        page.send({ type: 'response', id, ...part });
        this.#stir();
      }).finally(() => page.requests.delete(id));
    } else if (message.type === 'abort') page.requests.get(message.id)?.abort();
    else if (message.type === 'speed') this.#speed = message.speed;
    else if (message.type === 'carry_on') this.#carryOn();
    else if (message.type === 'event') this.#log(page, message);
    else if (message.type === 'outcome') this.#state.ucp.outcomes.push(message.outcome);
    else if (message.type === 'checkout') this.#state[message.side].checkoutId = message.id;
    else if (message.type === 'record' && !this.#state.recordNames.includes(message.name)) {
      this.#state.recordNames.push(message.name);
    }
    this.#version++;
    this.#stir();
  }

  #log(page: Page, { side, event, resumed }: PageMessage & { type: 'event' }): void {
    const { events, callers } = this.#state[side];
    events.push(event);
    callers[event.callId] ??= { page: page.number, resumed };
    if (event.type === 'start') {
      page.openCalls++;
      this.#setPhase('running');
    } else if (event.type === 'decision') page.openCalls--;
    if (this.#awaitsCue && event.type === 'send') {
      this.#pauseAt = Math.min(this.#pauseAt, event.at + CUE_AFTER_MS);
    }
  }

  #stir(): void {
    this.#stirred = true;
    if (!this.#ticking) void this.#keepTime();
  }

  async #tick(page: Page): Promise<void> {
    if (page.answer) return;
    const state = page.seenVersion === this.#version ? undefined : this.#state;
    page.seenVersion = this.#version;
    page.nextAt = Infinity;
    page.send({ type: 'tick', now: this.#clock.now(), state });
    await atMost(PAGE_PATIENCE_MS, new Promise<void>((resolve) => (page.answer = resolve)));
  }

  async #keepTime(): Promise<void> {
    const clock = this.#clock;
    this.#ticking = true;
    for (;;) {
      this.#stirred = false;
      await Promise.all([...this.#pages].map((page) => this.#tick(page)));
      await clock.settled();
      if (this.#stirred) continue;

      const now = clock.now();
      const pages = [...this.#pages];
      const nextAt = Math.min(clock.nextAt(), ...pages.map((page) => page.nextAt));
      const isOver = nextAt === Infinity && pages.every(({ openCalls }) => !openCalls);
      const phase = isOver ? 'finished' : now >= this.#pauseAt ? 'paused' : 'running';
      if (isOver && pages.length && this.#state.ucp.events.length) this.#carryOn();
      if (phase !== this.#state.phase) this.#setPhase(phase);
      else if (phase === 'running' && nextAt < Infinity) {
        // With no page left to watch, as during a reload, the business works in real time.
        const speed = this.#pages.size ? this.#speed : 1;
        const stepMs = await this.#pace(Math.min(nextAt, this.#pauseAt) - now, speed);
        if (!this.#stirred) clock.advanceTo(now + Math.max(stepMs, 0));
      } else break;
    }
    this.#ticking = false;
  }
}
