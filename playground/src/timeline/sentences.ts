// Events carry reason codes. These are the words for them.
import type {
  CheckoutStatus,
  Kind,
  Meaning,
  RequestReason,
  StopReason,
  WaitSource,
} from 'ucp-retry';

export const REQUEST_REASONS: Record<RequestReason, string> = {
  first: 'The request goes out for the first time',
  resend: 'The same bytes go out again under the same key',
  handshake: 'The MCP server demands a session, so the client shakes hands',
  slow_reply: 'The reply is slow, so the client reads the checkout while it waits',
  in_doubt: 'The send may have been applied, so the client reads and does not resend',
  confirm_refusal: 'The refusal may be for a copy of a send that worked, so the client checks',
  follow_accepted: 'The business is still working on the order, so the client reads its progress',
  last_look: 'The wait asked for is longer than the call, so the client takes one last look',
  repeat: 'The record shows that this operation has ended, so the client only reads',
};

export const MEANINGS: Record<Meaning | 'abandoned', string> = {
  answered: 'the business answers',
  accepted: 'the business accepts it and is still working',
  refused: 'it is turned away, and sending it again would not help',
  gone: 'the business has no such resource',
  unauthorized: 'it is turned away until the credentials are refreshed',
  handshake: 'it is turned away until an MCP session is set up',
  throttled: 'it is turned away for now, with nothing applied',
  conflict: 'the key or the checkout is in use, perhaps by an earlier send',
  failed: 'the business fails, perhaps after applying it',
  lost: 'no usable answer comes back, so it may still be running',
  unusable: 'the reply cannot be used, and a resend would get the same',
  abandoned: 'it is dropped, since another request brought the answer first',
};

export const STATES: Record<CheckoutStatus, string> = {
  incomplete: 'the checkout is incomplete',
  requires_escalation: 'the checkout needs the buyer',
  ready_for_complete: 'the checkout shows no order',
  complete_in_progress: 'the order is being placed',
  completed: 'the order exists',
  canceled: 'the checkout is canceled',
};

export const WAITS: Record<WaitSource, [source: string, sentence: string]> = {
  retry_after: [
    'Retry-After',
    'The business asked for a wait, and nothing goes out before it ends.',
  ],
  backoff: ['backoff', 'The client pauses before it tries again, for longer after each failure.'],
  quiet_period: [
    'quiet period',
    'The lost send may still be running, and a resend now could charge twice.',
  ],
  poll: ['poll interval', 'Nothing is settled yet, so the client pauses before its next read.'],
  offline: ['offline', 'The device is offline, so the client waits and spends no attempts.'],
};

export const STOP_REASONS: Record<StopReason, string> = {
  answered: 'The call ends on a definite answer.',
  repeat:
    'An earlier call already ended this operation, so its result is reported and nothing is sent.',
  unsettled: 'Reading settled nothing, and a further send would not be safe.',
  max_attempts: 'The call has used all its attempts.',
  max_requests: 'The call has used all its requests.',
  deadline: 'The next step would come after the call’s deadline.',
  retry_after: 'The business asked for a wait that is longer than the call may last.',
  aborted: 'The app aborted the call.',
  checkout_expired: 'The checkout has expired, so the client neither reads nor resends.',
  key_expired: 'The business may have forgotten the key by now, so a resend is not safe.',
  locked: 'Another call holds this checkout’s lock, and may be paying.',
  store_failed: 'The key store failed, and a completion that cannot be recorded is not sent.',
};

export const STORE_USES = {
  lock: [
    'Lock',
    'The client takes the checkout’s lock, after any call that holds it, and looks for an earlier record.',
    'The client could not get the lock or read the record, so another tab may be paying.',
  ],
  before_send: [
    'Record key',
    'The key is stored before the send leaves, so that a crash cannot lose it.',
    'The key could not be stored, so the send does not leave.',
  ],
  save: [
    'Save',
    'What the client has learnt is stored, for a reload or another tab to find.',
    'The record could not be updated, which does not change the answer.',
  ],
} as const;

export type Tone = 'good' | 'warn' | 'bad' | 'neutral';

/** What the buyer is told after a completion, and what the app does after any operation. */
// biome-ignore format: a table reads best with one row a line
export const KINDS: Record<Kind, { tone: Tone; buyer: string; app: string }> = {
  success: { tone: 'good', buyer: 'Your order is placed.', app: 'Show the resource, and any warnings.' },
  pending: { tone: 'warn', buyer: 'Your payment is being processed.', app: 'Run the Action, or call resume() later.' },
  needs_correction: { tone: 'warn', buyer: 'That did not go through. Check your details and pay again.', app: 'Fix it with an update, or pay again.' },
  needs_buyer: { tone: 'warn', buyer: 'Please finish this order on the shop’s site.', app: 'Send the buyer to the handoff link.' },
  unrecoverable: { tone: 'bad', buyer: 'This order cannot be placed. Please start again.', app: 'Start anew, or offer the handoff link.' },
  incompatible: { tone: 'bad', buyer: 'We cannot take this order here. Try the shop’s site.', app: 'Offer the handoff link.' },
  needs_auth: { tone: 'warn', buyer: 'Please sign in to the shop to carry on.', app: 'Link the buyer’s identity, or ask for the scopes.' },
  rejected: { tone: 'bad', buyer: 'Something is wrong on our side. You were not charged.', app: 'Fix the integration.' },
  conflict: { tone: 'warn', buyer: 'An earlier payment may still go through. Pay anyway?', app: 'Compare the two payloads, then supersede.' },
  unavailable: { tone: 'bad', buyer: 'You were not charged. Please try again shortly.', app: 'Try again from retryAt.' },
  unknown: { tone: 'warn', buyer: 'We are still confirming your order. Please do not pay elsewhere.', app: 'Do not say “failed”. Call resume(), or repeat the same call.' },
};

/** What the client does after a reply to a write, when the reply alone does not end the call. */
export const NEXT_STEPS: Record<Meaning, [headline: string, detail: string]> = {
  answered: [
    'Stop: this is the answer',
    'The business ran the operation, and no retry would change its result.',
  ],
  accepted: [
    'Follow it by reading',
    'The business is still working. The client reads until it ends and never writes again. With an Action outstanding, it returns at once.',
  ],
  refused: [
    'Stop: do not resend',
    'The request was turned away, and the same request would be turned away again.',
  ],
  gone: [
    'Stop: the resource is gone',
    'After a lost completion this proves nothing, since finished checkouts may vanish.',
  ],
  unauthorized: [
    'Refresh credentials, resend once',
    'The client asks auth for new credentials, and keeps the key.',
  ],
  handshake: [
    'Shake hands, then resend',
    'The MCP server wants a session first. Nothing was applied.',
  ],
  throttled: [
    'Wait, then resend',
    'Nothing was applied. The client waits as long as it was told, and keeps the key.',
  ],
  conflict: [
    'Read, and write no more',
    'It may mean “already done” or “still running”. The client never answers it with a new key.',
  ],
  failed: [
    'Read once, back off, resend',
    'It may have been applied, but the handler has ended, so one read can tell.',
  ],
  lost: [
    'Read through the quiet period',
    'It may still be running. The client resends, with the same key, only if reading settles nothing.',
  ],
  unusable: [
    'Read, and do not resend',
    'It may have been applied, and a resend would get the same reply.',
  ],
};
