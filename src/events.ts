import type { CheckoutStatus } from './protocol/resources.ts';
import type { Kind, Layer, Meaning } from './protocol/verdict.ts';

/** `handoff` when a person or the app can carry on, `abandonment` when nobody can. */
export type Decision = 'success' | 'handoff' | 'abandonment';

/** Why a request goes out. */
export type RequestReason =
  | 'first'
  | 'resend'
  | 'handshake'
  | 'slow_reply'
  | 'in_doubt'
  | 'confirm_refusal'
  | 'follow_accepted'
  | 'last_look'
  | 'repeat';

/** Where a delay came from. */
export type WaitSource = 'retry_after' | 'backoff' | 'quiet_period' | 'poll' | 'offline';

/** Why a call stopped. */
export type StopReason =
  | 'answered'
  | 'repeat'
  | 'unsettled'
  | 'max_attempts'
  | 'max_requests'
  | 'deadline'
  | 'retry_after'
  | 'aborted'
  | 'checkout_expired'
  | 'key_expired'
  | 'locked'
  | 'store_failed';

/** What an event says, apart from the fields that all events share. */
export type EventDetail =
  | { type: 'start' }
  | {
      /** A use of the store, reported when it ends. */
      type: 'store';
      reason: 'lock' | 'before_send' | 'save';
      ok: boolean;
      durationMs: number;
      /** The record's state: as found for `lock`, as written otherwise. */
      record?: string;
    }
  | {
      /** `send` carries the operation itself; `read` finds out what became of it. */
      type: 'send' | 'read';
      reason: RequestReason;
      requestId: string;
      /** Counts this call's sends from 1. */
      attempt?: number;
      keyHash?: string;
      payloadHash?: string;
    }
  | {
      /** The end of a request. `abandoned` means that another request answered first. */
      type: 'reply';
      reason: Meaning | 'abandoned';
      requestId: string;
      durationMs: number;
      layer: Layer;
      /** Absent when nothing came back. */
      status?: number;
      code?: string;
      rpcCode?: number;
      retryAfterMs?: number;
      stateBefore?: CheckoutStatus;
      stateAfter?: CheckoutStatus;
    }
  | { type: 'wait'; reason: WaitSource; delayMs: number }
  | { type: 'refresh' }
  | {
      type: 'decision';
      reason: StopReason;
      kind: Kind;
      decision: Decision;
      layer?: Layer;
      code?: string;
      keyHash?: string;
    };

/** One step of a call. It holds no body, header, URL, raw key or message text. */
export type UcpEvent = EventDetail & {
  /** The same for all events of one call. */
  callId: string;
  operation: string;
  /** Epoch milliseconds. */
  at: number;
};

/** A code that is safe to log or store: businesses have put card numbers and prose in theirs. */
export const safeCode = (code?: string): string | undefined =>
  code && /^(?!.*\d{5})[a-z][\w.]{0,63}$/.test(code) ? code : undefined;
