import * as v from 'valibot';
import type { Client } from '../client.ts';
import { atLeast, type CallOptions, checkOptions, rule } from '../options.ts';
import type { Outcome } from '../outcome.ts';
import { compact, isObject } from '../protocol/json.ts';
import { errorsIn } from '../protocol/resource-rules.ts';
import type { Action, Checkout, CheckoutRequest, Message } from '../protocol/resources.ts';

/** The options of `correctCheckout`. Those shared with a call apply to each of its calls. */
export interface CorrectionOptions extends Pick<CallOptions, 'signal' | 'headers' | 'policy'> {
  /**
   * Returns the whole corrected checkout, since an update replaces everything, or nothing to stop.
   * Each error's `path` points into `checkout`.
   */
  fix(problem: {
    checkout: Checkout;
    errors: Message[];
    round: number;
  }): CheckoutRequest | undefined | Promise<CheckoutRequest | undefined>;
  /** The most updates to send. Default 5. */
  maxRounds?: number;
}

/** An Action, with the messages that point at it. */
export interface OutstandingAction {
  type: string;
  action: Action;
  messages: Message[];
}

type Stop =
  | { kind: 'ready'; checkout: Checkout }
  | { kind: 'needs_action'; checkout: Checkout; actions: OutstandingAction[] }
  | { kind: 'needs_buyer'; checkout: Checkout; errors: Message[]; continueUrl?: string }
  | {
      kind: 'stuck';
      checkout: Checkout;
      errors: Message[];
      reason: 'not_fixed' | 'no_progress' | 'max_rounds';
    }
  | { kind: 'ended' };

/**
 * Where the correction loop stopped.
 *
 * - `ready`: the checkout can be completed.
 * - `needs_action`: run the Actions, then call again with the checkout's id.
 * - `needs_buyer`: no recoverable error is left. Hand off through `continueUrl`.
 * - `stuck`: recoverable errors remain.
 * - `ended`: nothing can be corrected. `outcome` says why.
 */
export type Correction = Stop & {
  /** The last call's outcome. */
  outcome: Outcome<Checkout | undefined>;
  /** How many updates were sent. */
  rounds: number;
};

const OptionsSchema = v.object({
  fix: rule('a function', (value) => typeof value === 'function'),
  maxRounds: atLeast(1),
});

// `$.actions['type'][0]`, in any of JSONPath's spellings.
const ACTION_PATH =
  /^\$(?:\.actions|\[\s*['"]actions['"]\s*\])(?:\[\s*['"](.+?)['"]\s*\]|\.([\w.]+))?(?:\[\s*(\d+)\s*\])?(?![\w])/;

function actionsOf({ actions }: Checkout, messages: Message[]): OutstandingAction[] {
  return Object.entries(isObject(actions) ? actions : {}).flatMap(([type, list]) =>
    [list].flat().flatMap((action, index) => {
      const about = messages.filter(({ path = '' }) => {
        const [matched, quoted, dotted, position = index] = ACTION_PATH.exec(path) ?? [];
        return matched && (quoted ?? dotted ?? type) === type && Number(position) === index;
      });
      return isObject(action) ? { type, action, messages: about } : [];
    }),
  );
}

const IS_OPEN = /^(success|needs_correction|needs_buyer|pending)$/;

/** A write that is refused with a 4xx brings errors and no checkout. */
const checkoutIn = (outcome: Outcome<Checkout | undefined>) =>
  'resource' in outcome ? outcome.resource : undefined;

/** The items count too: once one is removed, the same path points at the next. */
const problemOf = ({ line_items }: Checkout, errors: Message[]): string =>
  JSON.stringify([
    errors.map(({ code, path, content }) => `${code} ${path} ${content}`).sort(),
    [line_items].flat().map((line) => line?.item?.id),
  ]);

/** The specification's error-processing algorithm for one reply: a stop, or the errors to fix. */
function assess(
  outcome: Outcome<Checkout | undefined>,
  previous?: Checkout,
): Stop | { checkout: Checkout; fixable: Message[] } {
  const checkout = checkoutIn(outcome) ?? previous;
  const status = `${checkout?.status}`.toLowerCase();
  if (!checkout || !IS_OPEN.test(outcome.kind) || status === 'completed' || status === 'canceled')
    return { kind: 'ended' };

  const messages = outcome.messages ?? [];
  const actions = actionsOf(checkout, messages);
  if (status === 'complete_in_progress') {
    return actions.length ? { kind: 'needs_action', checkout, actions } : { kind: 'ended' };
  }
  const errors = errorsIn(messages);
  const fixable = errors.filter(
    ({ severity = 'recoverable', path = '' }) =>
      severity === 'recoverable' && !ACTION_PATH.test(path),
  );
  if (fixable.length && outcome.kind === 'needs_correction') return { checkout, fixable };
  if (actions.length) return { kind: 'needs_action', checkout, actions };
  if (outcome.kind === 'needs_buyer' || (status === 'requires_escalation' && !errors.length)) {
    return compact({ kind: 'needs_buyer', checkout, errors, continueUrl: outcome.continueUrl });
  }
  if (status === 'ready_for_complete' && !errors.length) return { kind: 'ready', checkout };
  return { kind: 'stuck', checkout, errors, reason: 'not_fixed' };
}

/**
 * Works through a checkout's recoverable errors with the app's `fix`, sending each correction as a
 * new update. Starts from a checkout's id or from the last outcome. Never places the order.
 */
export async function correctCheckout(
  client: Pick<Client, 'getCheckout' | 'updateCheckout'>,
  start: string | Outcome<Checkout | undefined>,
  options: CorrectionOptions,
): Promise<Correction> {
  checkOptions(OptionsSchema, options);
  const { fix, maxRounds = 5, ...callOptions } = options;
  let outcome = typeof start === 'string' ? await client.getCheckout(start, callOptions) : start;
  const seen = new Set<string>();
  let previous: Checkout | undefined;
  if (outcome.id && IS_OPEN.test(outcome.kind) && !checkoutIn(outcome)) {
    const read = await client.getCheckout(outcome.id, callOptions);
    previous = checkoutIn(read);
    if (!previous) outcome = read;
  }

  for (let rounds = 0; ; rounds++) {
    const assessment = assess(outcome, previous);
    if ('kind' in assessment) return { ...assessment, outcome, rounds };
    const { checkout, fixable: errors } = assessment;
    const stuck = (reason: 'not_fixed' | 'no_progress' | 'max_rounds'): Correction => ({
      kind: 'stuck',
      checkout,
      errors,
      reason,
      outcome,
      rounds,
    });

    // Any earlier round counts, so that two fixes that undo each other stop too.
    const problem = problemOf(checkout, errors);
    if (seen.has(problem)) return stuck('no_progress');
    if (rounds >= maxRounds) return stuck('max_rounds');
    seen.add(problem);
    previous = checkout;

    const corrected = await fix({ checkout, errors, round: rounds + 1 });
    if (!corrected) return stuck('not_fixed');
    outcome = await client.updateCheckout(outcome.id ?? checkout.id, corrected, callOptions);
  }
}
