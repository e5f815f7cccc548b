import { seeded } from './random.js';

export const HOUR = 3_600_000;

/** Everything that will happen to one purchase, as data, so that a failing plan can be shrunk. */
export function planFor(seed) {
  const { between, chance, pick } = seeded(seed);
  const several = (most, make) => Array.from({ length: between(0, most) }, make);
  const temper = pick('wait', 'reject', 'rerun');
  const card = () =>
    pick('ok', 'ok', 'ok', 'decline', 'decline', 'accept', 'accept_then_decline', 'challenge');

  function networkFault() {
    const reply = pick(
      ...['reset', 'reset', 'hang', 'hang', 'stall', 'cut', 'html', 'wrong_id', 'slow', 'copy'],
      ...[500, 502, 503, 504, 307, 429, 429, 401, 403, 400],
    );
    // Only the business sends these, and a 500 means that its handler has ended.
    const refusal = [429, 401, 403, 400].includes(reply);
    // A check in front of the handler may turn the browser's copy away.
    const copyGets = reply === 'copy' && pick(false, false, 401, 403, 403, 429);
    return {
      copyGets,
      on: pick('complete', 'complete', 'complete', 'complete', 'read', 'read', 'other'),
      skip: pick(0, 0, 0, 1, 2),
      times: pick(1, 1, 1, 2, 6),
      reply,
      when: refusal
        ? 'before'
        : reply === 500
          ? pick('before', 'after')
          : pick('before', 'during', 'after', 'late'),
      lateMs: pick(500, 2500, 2500, 20_000, 70_000),
      retryAfter:
        (reply === 429 || reply === 503 || copyGets === 429) &&
        pick(undefined, '1', '2.5', 'date', '20', '120', '7200'),
    };
  }

  const tab = (_, index) => ({
    startMs: index && pick(0, 0, 50, 700, 3000, 20_000, 90_000),
    location: between(0, 2),
    transport: pick('same', 'same', 'same', 'same', 'same', 'other'),
    cards: [card(), card()],
    // Wallets mint a new token for each payment.
    newTokens: chance(0.4),
    doubleClick: chance(0.15),
    updates: chance(0.25),
    cancels: chance(0.12),
    abortAfterMs: chance(0.1) ? between(0, 4000) : undefined,
    resumesOnLoad: chance(0.6),
  });

  return {
    seed,
    transport: pick('rest', 'rest', 'mcp'),
    store: pick('locks', 'lease', 'kv'),
    business: {
      temper,
      locksCheckouts: temper !== 'rerun' && chance(0.5),
      chargeMs: pick(0, 600, 600, 1200, 2200, 5000, 12_000, chance(0.3) ? 19_000 : 600),
      declineStatus: pick(200, 200, 402, 403),
      keyLifeMs: pick(24, 48) * HOUR,
      checkoutLifeMs: pick(6, 72) * HOUR,
      mcpReplies: pick('json', 'events'),
    },
    forgetsOrders: chance(0.08),
    tabs: Array.from({ length: pick(1, 1, 2, 2, 3) }, tab),
    network: several(4, networkFault),
    storeFaults: several(2, () => ({
      step: between(0, 24),
      times: pick(1, 1, 3),
      kind: pick('fail', 'fail_after', 'hang', 'slow'),
      slowMs: pick(800, 2000, 4500, 9000),
    })).filter(() => chance(0.4)),
    // A step is any moment at which a tab starts or ends a wait.
    crashes: several(2, () => ({ step: between(1, 80), downMs: pick(0, 300, 2000, 2000, 30_000) })),
    freezes: several(1, () => ({ step: between(1, 70), ms: pick(3000, 12_000, 40_000) })).filter(
      () => chance(0.4),
    ),
    clockJumps: several(1, () => ({
      atMs: between(0, 20_000),
      byMs: pick(-1, 1) * pick(5000, 60_000, 2 * HOUR),
    })).filter(() => chance(0.25)),
    // The buyer leaves for a day, at the first reload or unsettled outcome.
    dayOff: chance(0.1),
  };
}

/** Plans that are one step simpler. */
export function* simplerPlans(plan) {
  for (const list of ['tabs', 'network', 'storeFaults', 'crashes', 'freezes', 'clockJumps']) {
    for (const [index, item] of plan[list].entries()) {
      if (list !== 'tabs' || plan.tabs.length > 1)
        yield { ...plan, [list]: plan[list].toSpliced(index, 1) };
      const plain = {
        times: 1,
        skip: 0,
        doubleClick: false,
        updates: false,
        cancels: false,
        newTokens: false,
        resumesOnLoad: false,
        abortAfterMs: undefined,
      };
      for (const [name, value] of Object.entries(plain)) {
        if (name in item && item[name] !== value)
          yield { ...plan, [list]: plan[list].with(index, { ...item, [name]: value }) };
      }
    }
  }
  for (const flag of ['dayOff', 'forgetsOrders']) if (plan[flag]) yield { ...plan, [flag]: false };
  if (plan.transport !== 'rest') yield { ...plan, transport: 'rest' };
}
