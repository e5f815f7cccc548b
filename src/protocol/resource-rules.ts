import { SEVERITIES } from './body.ts';
import type { Operation } from './operations.ts';
import type { Message, Severity } from './resources.ts';
import type { Kind, Meaning, Verdict } from './verdict.ts';

export type Ruling = Pick<Verdict, 'meaning' | 'kind' | 'layer' | 'code'>;

export const business = (kind: Kind, code?: string, meaning: Meaning = 'answered'): Ruling => ({
  meaning,
  kind,
  layer: 'business',
  code,
});

export const errorsIn = (messages: Message[] = []): Message[] =>
  messages.filter(({ type }) => type === 'error');

/** The ruling for the most pressing error. One that names no severity has `assumed`. */
export function bySeverity(errors: Message[], assumed: Severity): Ruling | undefined {
  for (const severity of SEVERITIES) {
    const error = errors.find((message) => (message.severity ?? assumed) === severity);
    if (!error) continue;
    if (severity === 'unrecoverable') return business(severity, error.code);
    return business(severity === 'recoverable' ? 'needs_correction' : 'needs_buyer', error.code);
  }
}

/** What a resource's present state means for an operation. */
export function judgeResource(
  { effect, resource }: Operation,
  { state, messages }: Pick<Verdict, 'state' | 'messages'>,
): Ruling {
  const escalated = state === 'requires_escalation';
  const errors = bySeverity(errorsIn(messages), escalated ? 'requires_buyer_input' : 'recoverable');
  const success = business('success');
  const changes = effect === 'update' || effect === 'cancel' || effect === 'complete';

  // An ended checkout outranks its messages, which may be left over from an earlier attempt.
  if (state === 'completed') {
    return changes && effect !== 'complete'
      ? business('unrecoverable', 'already_completed')
      : success;
  }
  if (!changes) return errors ?? success;
  if (effect === 'cancel' && (state === 'canceled' || resource !== 'checkout')) return success;
  if (state === 'canceled') return business('unrecoverable', errors?.code ?? 'canceled');
  if (state === 'complete_in_progress') {
    if (effect === 'complete') return business('pending', undefined, 'accepted');
    return (effect === 'update' && errors) || business('pending', state);
  }
  if (effect === 'update') return errors ?? success;
  return errors ?? business(escalated ? 'needs_buyer' : 'needs_correction');
}
