import './platform.js';
import { hash } from 'node:crypto';
import { simulatedBusiness } from 'ucp-retry/testing';
import { explanationOf } from './assumptions.js';
import { judge } from './judge.js';
import { createNetwork } from './network.js';
import { planFor, simplerPlans } from './plan.js';
import { createStorage } from './storage.js';
import { createStorefront } from './storefront.js';
import { createWorld } from './world.js';

/** Plays one plan, and judges it. */
export async function play(plan) {
  const world = createWorld(plan);
  const business = simulatedBusiness({
    ...plan.business,
    origin: 'https://shop.example',
    runtime: world.runtime,
  });
  const network = createNetwork(world, plan, business);
  const storage = createStorage(world, plan);
  const { shop, calls, events } = createStorefront({ world, plan, business, network, storage });
  let last;
  await world.run(
    shop().then((outcome) => {
      last = outcome;
    }),
  );

  const { sends } = network;
  const { ledger } = business;
  for (const send of sends) send.keyHash = send.key && hash('sha256', send.key).slice(0, 32);
  const run = { plan, world, storage, calls, events, sends, business };
  const broken = judge({ ...run, writes: storage.writes, ledger, last }).map((violation) => ({
    ...violation,
    explanation: explanationOf(violation, run),
  }));
  return {
    ...run,
    violations: broken.filter(({ explanation }) => !explanation),
    explained: broken.filter(({ explanation }) => explanation),
  };
}

/** The simplest plan found that still breaks `check`, with a trace that the playground can load. */
export async function shrink(seed, check) {
  let smallest = await play(planFor(seed));
  for (let shrunk = true; shrunk; ) {
    shrunk = false;
    for (const plan of simplerPlans(smallest.plan)) {
      const run = await play(plan);
      shrunk = run.violations.some((violation) => violation.check === check);
      if (shrunk) {
        smallest = run;
        break;
      }
    }
  }
  const { plan, events, business, violations } = smallest;
  const { detail } = violations.find((violation) => violation.check === check);
  return {
    seed,
    check,
    detail,
    plan,
    events,
    ledger: business.ledger,
    requests: business.requests,
  };
}

export async function playSeeds(first, count) {
  const totals = {
    purchases: count,
    orders: 0,
    calls: 0,
    requests: 0,
    crashes: 0,
    apart: {},
    checks: {},
    failed: 0,
  };
  for (let seed = first; seed < first + count; seed++) {
    const { violations, explained, business, calls, sends } = await play(planFor(seed));
    totals.orders += business.ledger.length;
    totals.calls += calls.length;
    totals.requests += sends.length;
    totals.crashes += new Set(calls.filter(({ tab }) => tab.dead).map(({ tab }) => tab)).size;
    if (violations.length) totals.failed++;
    for (const check of new Set(violations.map((violation) => violation.check))) {
      totals.checks[check] ??= { runs: 0, seed };
      totals.checks[check].runs++;
    }
    const duplicate = explained.find(({ check }) => check === 'one order');
    const reason = (duplicate ?? explained[0])?.explanation;
    if (reason) {
      totals.apart[reason] ??= { runs: 0, duplicates: 0 };
      totals.apart[reason].runs++;
      if (duplicate) totals.apart[reason].duplicates++;
    }
  }
  return totals;
}
