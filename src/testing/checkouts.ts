import type {
  CheckoutRequest,
  CheckoutStatus,
  CompleteRequest,
  Message,
} from '../protocol/resources.ts';
import { type Runtime, within } from '../runtime.ts';
import {
  type Answer,
  error,
  failure,
  isAllSoldOut,
  notFound,
  priced,
  problemsIn,
  protocolError,
  success,
} from './documents.ts';

/** One charge, and so one order. Judge a client by these, and not by its word. */
export interface Charge {
  checkoutId: string;
  orderId: string;
  /** In cents. */
  amount: number;
  token?: string;
  key?: string;
  requestId?: string;
  /** When the business began to charge, in epoch milliseconds. */
  startedAt: number;
  /** When the money moved. */
  at: number;
}

/**
 * What the bank makes of a payment. `accept` and `accept_then_decline` answer
 * `complete_in_progress` and end later; `challenge` waits on an Action.
 */
export type Authorization = 'approve' | 'decline' | 'accept' | 'accept_then_decline' | 'challenge';

export interface CheckoutRules {
  origin: string;
  runtime: Runtime;
  chargeMs: number;
  settleMs: number;
  checkoutLifeMs: number;
  locksCheckouts: boolean;
  declineStatus: number;
  authorize(token: string | undefined, checkoutId: string): Authorization;
  onCharge(charge: Charge): void;
}

interface Session {
  id: string;
  request: CheckoutRequest;
  status: CheckoutStatus;
  messages: Message[];
  expiresAt: number;
  charging: number;
  orderId?: string;
  /** Ends the outstanding challenge. */
  challenge?: (passed: boolean) => void;
}

const DECLINED = error('payment_failed', 'The card was declined.', 'recoverable', '$.payment');

/** The checkout lifecycle. It knows nothing of keys: every completion that reaches it is run. */
export function checkouts(rules: CheckoutRules) {
  const { origin, runtime } = rules;
  const sessions = new Map<string, Session>();
  const orders = new Map<string, Session>();
  let created = 0;

  const orderOf = (id: string) => ({ id, permalink_url: `${origin}/orders/${id}` });
  const hasEnded = ({ status }: Session) => status === 'completed' || status === 'canceled';

  function view(session: Session, extra: Message[] = [], httpStatus?: number): Answer {
    const { id, status, orderId, challenge } = session;
    return success(
      {
        id,
        status,
        ...priced(session.request),
        links: [],
        messages: [...session.messages, ...extra],
        expires_at: new Date(session.expiresAt).toISOString(),
        continue_url: hasEnded(session) ? undefined : `${origin}/checkout/${id}`,
        order: orderId && orderOf(orderId),
        actions: challenge && { 'com.example.challenge': [{ id: `${id}_challenge`, config: {} }] },
      },
      httpStatus,
    );
  }

  function fill(session: Session, request: CheckoutRequest): void {
    session.request = request;
    session.messages = problemsIn(request);
    const escalated = session.messages.some(({ severity }) => severity !== 'recoverable');
    session.status = escalated
      ? 'requires_escalation'
      : session.messages.length
        ? 'incomplete'
        : 'ready_for_complete';
  }

  function find(id: string): Session | undefined {
    const session = sessions.get(id);
    const isBusy =
      session?.charging || (session?.status === 'complete_in_progress' && !session.challenge);
    if (session && !hasEnded(session) && !isBusy && runtime.now() >= session.expiresAt) {
      Object.assign(session, { status: 'canceled', challenge: undefined });
    }
    return session;
  }

  /** Runs `change` on a checkout that can still be changed. */
  function change(id: string, work: (session: Session) => Answer | Promise<Answer>) {
    const session = find(id);
    if (!session) return notFound();
    if (hasEnded(session))
      return protocolError(409, 'checkout_ended', `The checkout is ${session.status}.`);
    if (session.charging && rules.locksCheckouts) {
      return protocolError(409, 'checkout_locked', 'A payment for this checkout is running.');
    }
    return work(session);
  }

  async function pay(
    session: Session,
    body: CompleteRequest,
    sender: Pick<Charge, 'key' | 'requestId'>,
  ) {
    const token = body.payment?.instruments?.[0]?.credential?.token;
    const authorization = rules.authorize(token, session.id);
    const startedAt = runtime.now();
    const charge = () => {
      const orderId = `ord_${orders.size + 1}`;
      orders.set(orderId, session);
      Object.assign(session, { status: 'completed', orderId, messages: [] });
      const amount = priced(session.request).totals[1]?.amount ?? 0;
      rules.onCharge({
        checkoutId: session.id,
        orderId,
        amount,
        token,
        ...sender,
        startedAt,
        at: runtime.now(),
      });
    };
    const settle = (passed: boolean) => {
      session.challenge = undefined;
      if (session.status !== 'complete_in_progress') return;
      if (passed) charge();
      else Object.assign(session, { status: 'ready_for_complete', messages: [DECLINED] });
    };

    session.charging++;
    if (rules.chargeMs) await within(runtime, rules.chargeMs);
    session.charging--;

    if (authorization === 'decline') {
      // As at real businesses, a later read shows no trace of this.
      return rules.declineStatus === 200
        ? view(session, [DECLINED])
        : failure(DECLINED, rules.declineStatus);
    }
    if (authorization === 'approve') charge();
    else if (!hasEnded(session)) {
      Object.assign(session, { status: 'complete_in_progress', messages: [] });
      if (authorization === 'challenge') session.challenge = settle;
      else runtime.timer(() => settle(authorization === 'accept'), rules.settleMs);
    }
    return view(session);
  }

  return {
    create(request: CheckoutRequest): Answer {
      if (isAllSoldOut(request))
        return failure(error('out_of_stock', 'Everything is sold out.', 'unrecoverable'));
      const expiresAt = runtime.now() + rules.checkoutLifeMs;
      const session: Session = {
        id: `chk_${++created}`,
        request,
        status: 'incomplete',
        messages: [],
        expiresAt,
        charging: 0,
      };
      fill(session, request);
      sessions.set(session.id, session);
      return view(session, [], 201);
    },
    get(id: string): Answer {
      const session = find(id);
      return session ? view(session) : notFound();
    },
    update: (id: string, request: CheckoutRequest) =>
      change(id, (session) => {
        if (session.status === 'complete_in_progress') {
          return view(session, [
            error('checkout_frozen', 'The order is being placed.', 'recoverable'),
          ]);
        }
        fill(session, request);
        return view(session);
      }),
    complete: (id: string, body: CompleteRequest, sender: Pick<Charge, 'key' | 'requestId'>) =>
      change(id, (session) =>
        session.status === 'ready_for_complete' ? pay(session, body, sender) : view(session),
      ),
    cancel: (id: string) =>
      change(id, (session) =>
        view(Object.assign(session, { status: 'canceled', challenge: undefined })),
      ),
    order(id: string): Answer {
      const session = orders.get(id);
      if (!session) return notFound();
      const { line_items, currency, totals } = priced(session.request);
      const lines = line_items.map((line) => ({
        ...line,
        quantity: { total: line.quantity, fulfilled: 0 },
        status: 'processing',
      }));
      return success({
        ...orderOf(id),
        checkout_id: session.id,
        line_items: lines,
        fulfillment: {},
        currency,
        totals,
      });
    },
    statusOf: (id: string) => find(id)?.status,
    endChallenge: (id: string, passed: boolean) => find(id)?.challenge?.(passed),
    forget: (id: string) => void sessions.delete(id),
  };
}
