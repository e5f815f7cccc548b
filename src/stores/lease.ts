import type { Lock, Retention } from '../journal/store.ts';
import type { Runtime } from '../runtime.ts';

/** A dead holder blocks a name for this long. A live one renews its lease well before. */
export const LEASE_MS = 10_000;

/** Who holds a name. */
export interface Lease {
  holder: string;
  until: number;
}

/** The side of a store that grants leases. Each method may be repeated without harm. */
export interface Lessor {
  /** Extends the lease, unless a successor has it. */
  renew(): Promise<boolean> | boolean;
  /** Stores nothing if a successor has the lease. `turn` orders one holder's writes. */
  write(value: unknown, retention: Retention, turn: number): Promise<boolean> | boolean;
  release(): unknown;
}

export const isFreeFor = (lease: Lease | undefined, holder: string, now: number): boolean =>
  !lease || lease.holder === holder || lease.until <= now;

/** A lock that renews its lease until it is released. The renewals die with the holder. */
export function keepLease(runtime: Runtime, lessor: Lessor): Lock {
  let turn = 0;
  let stopRenewing = () => {};
  const renewSoon = () => {
    stopRenewing = runtime.timer(async () => {
      renewSoon();
      try {
        if (!(await lessor.renew())) stopRenewing();
      } catch {
        // The next renewal may get through, and a lost lease shows at the next write.
      }
    }, LEASE_MS / 3);
  };
  renewSoon();
  return {
    write: async (value, retention) => lessor.write(value, retention, ++turn),
    async release() {
      stopRenewing();
      await lessor.release();
    },
  };
}
