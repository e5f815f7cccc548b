import type { UcpEvent } from 'ucp-retry';
import type { Charge } from 'ucp-retry/testing';

export type EventOf<Type extends UcpEvent['type']> = UcpEvent & { type: Type };

export type LedgerEntry = Pick<Charge, 'checkoutId' | 'orderId' | 'amount' | 'at'> &
  Partial<Charge>;

/** A request as the business recorded it. */
export interface RequestRecord {
  requestId?: string;
  at: number;
  status?: number;
  endedAt?: number;
  fault?: { reply: unknown; when?: string };
}

/** The parts of an outcome that its events leave out. */
export interface OutcomeDetails {
  trace: UcpEvent[];
  continueUrl?: string;
  orderId?: string;
  source?: string;
  repeat?: true;
  earlierPayload?: true;
  messages?: { type?: string; content?: string }[];
  challenge?: { scopes: string[] };
  payloadHash?: string;
  earlierPayloadHash?: string;
  changedFields?: string[];
}

/** Where a call of the playground came from, by `callId`. */
export interface Caller {
  /** Counts page loads from 1. */
  page: number;
  /** When that page went away. */
  goneAt?: number;
  /** `resume()` made the call. */
  resumed?: boolean;
}

/** All that a timeline is drawn from. A trace from production has only events. */
export interface Trace {
  events: UcpEvent[];
  ledger?: LedgerEntry[];
  requests?: RequestRecord[];
  outcomes?: OutcomeDetails[];
  callers?: Record<string, Caller>;
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export const byTime = (events: UcpEvent[]): UcpEvent[] => events.toSorted((a, b) => a.at - b.at);

/**
 * The last decision about an operation, unless a later call has begun and not ended.
 * `resume()` itself only speaks when it could not look.
 */
export function lastDecision({ events }: Trace): EventOf<'decision'> | undefined {
  const last = byTime(events).findLast((event) =>
    event.type === 'decision'
      ? event.operation !== 'resume' || event.kind !== 'success'
      : event.type === 'start' && event.operation !== 'resume',
  );
  return last?.type === 'decision' ? last : undefined;
}
