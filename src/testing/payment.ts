import type { CompleteRequest } from '../protocol/resources.ts';

/**
 * A body for `completeCheckout`. The simulated business approves any token but those that start
 * with `decline`, `accept`, `accept_then_decline` or `challenge`.
 */
export const testPayment = (token = 'approve'): CompleteRequest => ({
  payment: {
    instruments: [
      {
        id: 'card_1',
        handler_id: 'test',
        type: 'card',
        selected: true,
        credential: { type: 'token', token },
      },
    ],
  },
});
