import { createClient } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { testPayment } from 'ucp-retry/testing';
import { HOUR } from './plan.js';

const BASKET = {
  line_items: [{ item: { id: 'roses' }, quantity: 1 }],
  buyer: { email: 'MARKER@example.com' },
};
const IS_FINAL = /^(success|unrecoverable)$/;

/** An app that follows the manual. `calls` is the judge's record of what it was told. */
export function createStorefront({ world, plan, business, network, storage }) {
  const calls = [];
  const events = [];
  let tokens = 0;
  let dayOff = plan.dayOff;
  // The app keeps the checkout's id, as it would in its session.
  let checkoutId;

  async function pause(ms) {
    const leaves = dayOff && checkoutId && !world.calm;
    if (leaves) dayOff = false;
    await world.sleep(leaves ? 25 * HOUR : ms);
  }

  function open(tab, habits) {
    const useMcp = (plan.transport === 'mcp') !== (habits.transport === 'other');
    const ucp = createClient({
      endpoint: useMcp ? business.mcpEndpoint : business.endpoint,
      transport: useMcp ? mcp() : undefined,
      profile: 'https://platform.example/ucp',
      store: storage.storeFor(tab, habits.location),
      fetch: network.fetchFor(tab),
      auth: () => ({ authorization: 'Bearer MARKER' }),
      onEvent: (event) => tab.dead || events.push({ ...event, at: world.runtime.now() }),
      runtime: tab.runtime,
    });
    return async (method, args, options) => {
      const call = {
        method,
        tab,
        startedAt: world.time,
        sendsBefore: network.sends.length,
        supersede: options?.supersede,
      };
      const headers = { 'x-call': `${calls.push(call) - 1}` };
      const result = await ucp[method](...args, { ...options, headers });
      if (tab.dead) return new Promise(() => {});
      Object.assign(call, {
        outcomes: [result].flat(),
        endedAt: world.time,
        sendsAfter: network.sends.length,
        charges: business.ledger.length,
      });
      return result;
    };
  }

  /** Repeats a call as the manual says, until its outcome is one that `isEnough`. */
  async function insist(tab, rounds, attempt, isEnough) {
    let supersede;
    let outcome;
    for (let round = 0, unknowns = 0; round < rounds; round++) {
      outcome = await attempt({ supersede }, outcome);
      if (isEnough(outcome)) break;
      unknowns = outcome.kind === 'unknown' ? unknowns + 1 : 0;
      supersede = outcome.kind === 'conflict' || unknowns > 1 ? outcome.keyHash : undefined;
      if (outcome.kind === 'pending') business.endChallenge(outcome.id, world.random.chance(0.6));
      await pause(Math.max(1000, (outcome.retryAt ?? 0) - tab.runtime.now()));
      await tab.wake();
    }
    return outcome;
  }

  async function visit(tab, habits, rounds) {
    const call = open(tab, habits);
    if (habits.resumesOnLoad) {
      const placed = (await call('resume', [])).find(({ orderId }) => orderId);
      if (placed) return placed;
    }
    if (!checkoutId) {
      const create = (options) =>
        call('createCheckout', [BASKET], { ...options, intent: 'MARKER basket' });
      const created = await insist(tab, rounds, create, ({ kind }) => IS_FINAL.test(kind));
      if (!created.id || created.kind !== 'success') return created;
      checkoutId ??= created.id;
    }
    const id = checkoutId;
    if (habits.updates) await call('updateCheckout', [id, BASKET]);

    let declines = 0;
    const pay = async (options, last) => {
      if (last?.kind === 'needs_correction') declines++;
      if (last && habits.cancels) return call('cancelCheckout', [id], options);
      const card = habits.cards[declines] ?? 'ok';
      const body = testPayment(`${card}_MARKER_${habits.newTokens ? ++tokens : 0}`);
      if (!last && habits.abortAfterMs !== undefined) {
        const controller = new AbortController();
        tab.runtime.timer(() => controller.abort(), habits.abortAfterMs);
        options.signal = controller.signal;
      }
      const click = () => call('completeCheckout', [id, body], options);
      return (await Promise.all(habits.doubleClick ? [click(), click()] : [click()]))[0];
    };
    return insist(tab, rounds, pay, ({ kind }) => IS_FINAL.test(kind));
  }

  async function browse(habits) {
    await world.sleep(habits.startMs);
    for (;;) {
      const tab = world.spawn();
      const crash = await Promise.race([visit(tab, habits, 3).then(() => {}), tab.crashed]);
      if (!crash) return;
      await pause(crash.downMs);
    }
  }

  async function shop() {
    await Promise.all(plan.tabs.map(browse));
    // Faults stop, and what is still on its way arrives. The buyer comes back with a good card.
    world.calm = true;
    await world.sleep(150_000);
    const habits = {
      ...plan.tabs[0],
      cards: [],
      cancels: false,
      updates: false,
      doubleClick: false,
      abortAfterMs: undefined,
    };
    const last = await visit(world.spawn(), habits, 6);
    await world.sleep(30_000);
    return last;
  }
  return { shop, calls, events };
}
