import { createClient, type Outcome } from 'ucp-retry';
import { indexedDbStore } from 'ucp-retry/indexeddb';
import { mcp } from 'ucp-retry/mcp';
import { testPayment } from 'ucp-retry/testing';
import { policyOf, type Settings } from '../scenario/settings.ts';
import type { HostLink } from './host-link.ts';
import { endpointFor, PROFILE } from './messages.ts';
import { plainLoop } from './plain-loop.ts';
import { watchedStore } from './watched-store.ts';

const DOUBLE_CLICK_MS = 200;

export type Storefront = ReturnType<typeof openStorefront>;

/** The app under test. Whatever the buyer does, it does with both clients. */
export function openStorefront(link: HostLink, settings: Settings) {
  const { clock, signal, send, welcome } = link;
  const store = indexedDbStore({ scope: welcome.scope });
  const plain = plainLoop(link, settings);
  let accessToken = 1;
  const clientFor = (resumed: boolean) =>
    createClient({
      endpoint: endpointFor(settings),
      profile: PROFILE,
      store: watchedStore(store, link, settings.store === 'broken'),
      transport: settings.transport === 'mcp' ? mcp() : undefined,
      policy: policyOf(settings),
      runtime: clock,
      fetch: (request) => link.fetch('ucp', request),
      auth: (challenge) => ({ authorization: `Bearer ${challenge ? ++accessToken : accessToken}` }),
      onEvent(event) {
        if (event.operation !== 'createCheckout')
          send({ type: 'event', side: 'ucp', event, resumed });
      },
    });
  const ucp = clientFor(false);

  const ids = { ucp: welcome.state.ucp.checkoutId, plain: welcome.state.plain.checkoutId };
  const changedCard = settings.buyer === 'new_card' && welcome.arrival !== 'first';
  const payment = testPayment(`${settings.card}_card_${changedCard ? 2 : 1}`);
  const report = (outcome: Outcome) => send({ type: 'outcome', outcome });

  async function createCheckouts(): Promise<void> {
    const basket = { line_items: [{ item: { id: settings.item }, quantity: 1 }] };
    // The visitor's policy is for the payment, and may be too tight for anything to get through.
    const policy = { timeoutMs: 10_000, deadlineMs: 45_000 };
    const [ours, theirs] = await Promise.all([
      ucp.createCheckout(basket, { signal, policy }),
      plain.createCheckout(basket),
    ]);
    if (!ours.id) throw new Error(`the checkout could not be created (${ours.code})`);
    Object.assign(ids, { ucp: ours.id, plain: theirs.id });
    send({ type: 'checkout', side: 'ucp', id: ours.id });
    send({ type: 'checkout', side: 'plain', id: theirs.id });
  }

  async function complete(supersede?: string): Promise<void> {
    if (ids.ucp) report(await ucp.completeCheckout(ids.ucp, payment, { signal, supersede }));
  }
  const payPlainly = () => ids.plain && plain.pay(ids.plain, payment);
  const pay = () => Promise.all([complete(), payPlainly()]);
  // Events do not say which calls resume() made, so it gets a client whose events are marked.
  const resume = async () => (await clientFor(true).resume({ signal })).forEach(report);

  /** What the page and the buyer do when the page has loaded. */
  async function arrive(): Promise<unknown> {
    if (!ids.ucp || !ids.plain) {
      await createCheckouts();
      const clicks = settings.buyer === 'double_click' ? [0, DOUBLE_CLICK_MS] : [0];
      return Promise.all(clicks.map((delayMs) => clock.sleep(delayMs).then(pay)));
    }
    const resumed = resume();
    if (welcome.arrival !== 'cued' || settings.buyer === 'reload') return resumed;
    return changedCard
      ? Promise.all([resumed.then(() => complete()), payPlainly()])
      : Promise.all([resumed, pay()]);
  }

  return { arrive, pay, supersede: complete, readRecord: (name: string) => store.read(name) };
}
