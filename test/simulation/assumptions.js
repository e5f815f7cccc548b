import { QUIET_MS } from './judge.js';

const HARM = ['one order', 'true failure', 'true success'];

/**
 * The conditions under which no client can keep a promise, as docs/guarantees.md states them. Each
 * names the only checks that it can explain, and must hold for the very sends that broke the check.
 */
export const ASSUMPTIONS = {
  'a request outlasted the quiet period': {
    explains: [...HARM, 'last word'],
    holds({ check, sends: involved }, { plan, sends, calls }) {
      // A later call finds the order, unless the business has dropped the checkout.
      if (check === 'last word' && !plan.forgetsOrders) return false;
      const isLate = ({ sentAt, endedAt }) => endedAt - sentAt > QUIET_MS;
      // A business that locks keys is still safe, unless the app superseded the key or cancelled,
      // or the browser's copy was turned away before it reached the lock.
      const cancelled = sends.some(({ kind }) => kind === 'cancel');
      const unguarded =
        cancelled ||
        involved.some(({ copyGot }) => copyGot) ||
        plan.business.temper === 'rerun' ||
        new Set(involved.map(({ key }) => key)).size > 1;
      const isSuperseded = ({ keyHash }) =>
        keyHash && calls.some(({ supersede }) => supersede === keyHash);
      return (
        involved.some(isLate) &&
        (unguarded || sends.some((send) => isLate(send) && isSuperseded(send)))
      );
    },
  },
  'the browser resent by itself to a business that does not lock keys': {
    explains: HARM,
    holds: ({ sends }, { plan }) =>
      plan.business.temper === 'rerun' && sends.some(({ copied }) => copied),
  },
  'the business throttled the browser’s copy, or denied it and failed a read': {
    explains: [...HARM, 'last word'],
    holds: ({ check, sends: involved }, { plan, sends }) =>
      (check !== 'last word' || plan.forgetsOrders) &&
      involved.some(
        ({ copyGot, call, order }) =>
          copyGot === 429 ||
          (copyGot &&
            sends.some(
              (read) =>
                read.kind === 'read' &&
                read.call === call &&
                read.order > order &&
                ([401, 403].includes(read.reply?.status) || /not_found/.test(read.reply?.text)),
            )),
      ),
  },
  'the wall clock jumped between two calls': {
    explains: [...HARM, 'quiet period', 'never early', '24-hour limit'],
    holds({ check, sends: [first, second] }, { world, plan }) {
      if (!second || first.call === second.call) return false;
      const [from, to] = [first.sentAt, second.sentAt].sort((a, b) => a - b);
      const jump = world.jumps.find(({ at }) => at >= from - 10_000 && at <= to);
      if (!jump || jump.byMs < 0 !== (check === '24-hour limit')) return false;
      return !HARM.includes(check) || plan.business.temper === 'rerun' || first.key !== second.key;
    },
  },
  'two KV locations acted inside the stale minute': {
    explains: [
      ...HARM,
      'no new key in doubt',
      'quiet period',
      'read before resend',
      'sticky doubt',
      'last word',
      'never early',
      '24-hour limit',
    ],
    holds({ check }, { plan, storage, calls }) {
      const overlap = calls.some((a) =>
        calls.some(
          (b) =>
            a.tab !== b.tab &&
            a.startedAt <= b.startedAt &&
            b.startedAt < (a.endedAt ?? a.tab.diedAt),
        ),
      );
      if (plan.store !== 'kv' || !(storage.kv.staleReads || overlap)) return false;
      if (check === 'last word') return plan.forgetsOrders;
      // A business that locks keys and checkouts still charges once.
      return check !== 'one order' || !plan.business.locksCheckouts;
    },
  },
  'the business dropped a finished checkout that the app then superseded': {
    explains: ['last word'],
    holds: (_, { plan, calls }) => plan.forgetsOrders && calls.some(({ supersede }) => supersede),
  },
};

export const explanationOf = (violation, run) =>
  Object.keys(ASSUMPTIONS).find(
    (name) =>
      ASSUMPTIONS[name].explains.includes(violation.check) &&
      ASSUMPTIONS[name].holds(violation, run),
  );
