import type { Operation } from '../protocol/operations.ts';

/** The bounds of a call. Times are in milliseconds. */
export interface Policy {
  /** Sends of the operation itself. Default 5. */
  maxAttempts: number;
  /** Sends and reads together. Default 40, since a free Worker may make 50. */
  maxRequests: number;
  /** For one request and its body. Default 10 s, and 15 s for a completion. */
  timeoutMs: number;
  /** For the whole call. Default 45 s. */
  deadlineMs: number;
  /**
   * How long a lost write may still be running, and so is not resent. Default 15 s for a
   * completion and 3 s for other writes. Shorten it only for a business that locks a key in flight.
   */
  quietMs: number;
  /** When a completion that has no answer yet starts reading the checkout. Default 1.5 s. */
  readAfterMs: number;
  /** The first pause between attempts. It doubles each time. Default 500 ms. */
  backoffMs: number;
  /** For one use of the store. Default 5 s. */
  storeTimeoutMs: number;
  /** The longest reply, in bytes. Default 8 MiB. */
  maxReplyBytes: number;
}

export function policyFor({ effect }: Operation, overrides: Partial<Policy>): Policy {
  const charges = effect === 'complete' || effect === 'action';
  return {
    maxAttempts: 5,
    maxRequests: 40,
    timeoutMs: charges ? 15_000 : 10_000,
    deadlineMs: 45_000,
    quietMs: charges ? 15_000 : 3000,
    readAfterMs: 1500,
    backoffMs: 500,
    storeTimeoutMs: 5000,
    maxReplyBytes: 8 << 20,
    ...overrides,
  };
}

/** The pause after the nth failure. `random` is in [0, 1). */
export const backoff = ({ backoffMs }: Policy, failures: number, random: number): number =>
  backoffMs * 2 ** Math.min(failures - 1, 4) * (1 + random / 2);

/** Reads thin out as the wait grows, so an answer is at most a fifth late and 45 s take 27 reads. */
export const pollInterval = (waitedMs: number): number =>
  Math.min(Math.max(waitedMs / 5, 200), 4000);

/** Added to a delay that the business asked for, so that its clients do not all return at once. */
export const jitter = (delayMs: number, random: number): number =>
  Math.min(delayMs / 10, 1000) * random;
