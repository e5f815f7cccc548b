// The judge knows the ledger, the wire, what was stored and what the app was told. It imports
// nothing of the client, and takes its numbers from the manual.
export const QUIET_MS = 15_000;
const DEADLINE_MS = 45_000;
const DAY = 86_400_000;

const FAILURE =
  /^(needs_correction|needs_buyer|unrecoverable|incompatible|needs_auth|rejected|unavailable)$/;
const NOT_AN_ANSWER = /^(needs_auth|rejected|unavailable|incompatible)$/;

const says = ({ reply }, pattern) => reply?.genuine && pattern.test(reply.text);
const isTurnedAway = ({ reply }) =>
  reply && !reply.genuine && [400, 401, 403, 429].includes(reply.status);
const isAnswered = ({ reply }) => reply?.genuine && reply.status < 500 && reply.status !== 409;
const isConclusive = (send) => says(send, /"status":"(completed|canceled|complete_in_progress)"/);
const cardOf = ({ body }) => /"token":"(.*?)"/.exec(body)[1];

/** Every broken promise of a run, each as `{ check, detail, sends }`. */
export function judge({ sends, calls, writes, events, ledger, last, business }) {
  const found = [];
  const flag = (check, detail, ...involved) => found.push({ check, detail, sends: involved });
  const completions = sends.filter(({ kind }) => kind === 'complete');
  const sendOf = ({ requestId }) => sends.find((send) => send.requestId === requestId);
  const firstWith = (key) => sends.find((send) => send.key === key);

  /** The completions that nothing had settled, as far as the wire showed, before request `order`. */
  function inDoubtBefore(order) {
    const known = (send) => send.reply?.order <= order;
    const earlier = completions.filter((send) => send.order < order);
    return earlier.filter(
      (send) =>
        !(known(send) && isTurnedAway(send)) &&
        !earlier.some((other) => other.key === send.key && known(other) && isAnswered(other)) &&
        !sends.some((other) => other.order > send.order && known(other) && isConclusive(other)) &&
        !isSuperseded(send, order),
    );
  }
  const isSuperseded = (send, order) =>
    calls.some(
      (call) => call.supersede && call.sendsBefore <= order && call.supersede === send.keyHash,
    );

  if (ledger.length > 1) flag('one order', `${ledger.length} charges`, ...ledger.map(sendOf));

  for (const send of sends) {
    const first = send.key && firstWith(send.key);
    if (first && (first.body !== send.body || first.url !== send.url))
      flag('one key, one body', 'a key went with other bytes', first, send);
    // A business keeps a key for a day from the first send that it got.
    const old = first && sends.find((other) => other.key === send.key && !isTurnedAway(other));
    if (old && send.sentAt - old.sentAt > DAY)
      flag('24-hour limit', 'a key was resent after a day', old, send);
  }

  for (const send of completions) {
    const doubts = inDoubtBefore(send.order);
    const rival = firstWith(send.key) === send && doubts.at(-1);
    if (rival) {
      // A location that missed the end of an operation may reuse its key, and so reopen it.
      const hadEnded = ({ key }) =>
        sends.some(
          (other) =>
            (other.key === key && [400, 403].includes(other.reply?.status)) ||
            (other.order > firstWith(key).order && other.order < send.order && isConclusive(other)),
        );
      const twin = doubts.find(
        (other) => other.url === send.url && cardOf(other) === cardOf(send) && !hadEnded(other),
      );
      flag(
        twin ? 'one operation, one key' : 'no new key in doubt',
        'a new key left while one was in doubt',
        twin ?? rival,
        send,
      );
    }
    const before = completions.findLast(
      (other) => other.order < send.order && other.key === send.key,
    );
    if (before && doubts.includes(before)) {
      if (
        !sends.some(
          ({ kind, order }) => kind === 'read' && order > before.order && order < send.order,
        )
      ) {
        flag(
          'read before resend',
          'a lost completion was resent with no read between',
          before,
          send,
        );
      }
      const ended =
        before.reply?.status === 500 || (before.reply?.genuine && before.reply.status === 503);
      if (!ended && send.sentAt - before.sentAt < QUIET_MS)
        flag('quiet period', 'a lost completion was resent early', before, send);
    }
    const since =
      completions.findLast((other) => other.order < send.order && other.tab === send.tab)?.sentAt ??
      -1;
    const recorded = writes.some(
      ({ tab, at, json, durable }) =>
        tab === send.tab && at > since && at <= send.sentAt && durable && json.includes(send.key),
    );
    if (!recorded) flag('record before send', 'a completion left unrecorded', send);
  }

  for (const [index, call] of calls.entries()) {
    const own = sends.filter((send) => send.call === index);
    if (own.length > 40 || own.filter(({ key }) => key).length > 5)
      flag('bounds', 'too many requests');
    if (own.at(-1)?.sentAt > call.startedAt + DEADLINE_MS)
      flag('bounds', 'a request left after the deadline');
    const frozen = call.tab.frozenUntil > call.startedAt;
    if (call.endedAt > call.startedAt + DEADLINE_MS + 2000 && !frozen)
      flag('bounds', 'a call outlasted its deadline');

    for (const { kind, operation, orderId } of call.outcomes ?? []) {
      if (orderId && !ledger.slice(0, call.charges).some((charge) => charge.orderId === orderId)) {
        flag('true success', 'an order was reported that the ledger lacks');
      }
      if (operation === 'cancelCheckout' && kind === 'success' && ledger.length) {
        flag(
          'true success',
          'a charged checkout was reported as canceled',
          sendOf(ledger[0]),
          ...own.filter(({ key }) => key),
        );
      }
      if (operation !== 'completeCheckout') continue;
      if (kind === 'success' && !call.charges) flag('true success', 'success with no charge');
      if (!FAILURE.test(kind)) continue;
      const end = call.sendsAfter;
      const isCovered = (send) => send.call === index || send.order < call.sendsBefore;
      const charged = ledger
        .map(sendOf)
        .find((send) => isCovered(send) && !isSuperseded(send, end));
      if (charged)
        flag(
          'true failure',
          `${kind}, though a send was charged`,
          charged,
          ...own.filter(({ key }) => key),
        );
      const settled = own.some((send) => isAnswered(send) && send.key) || own.some(isConclusive);
      const doubt = inDoubtBefore(end).find((send) => isCovered(send) && !isTurnedAway(send));
      if (doubt && !settled && NOT_AN_ANSWER.test(kind))
        flag('sticky doubt', `${kind}, though a send was in doubt`, doubt, ...own);
    }
  }

  for (const asked of sends.filter(({ reply }) => reply?.waitMs)) {
    const { at, waitMs, order } = asked.reply;
    const call = calls[asked.call];
    const early = sends.filter(
      (send) => send.order >= order && send.sentAt > at && send.sentAt < at + waitMs,
    );
    const own = early.filter((send) => send.call === asked.call && call.method !== 'resume');
    // One read is allowed when the wait is longer than the call.
    const reads = at + waitMs + 1000 >= call.startedAt + DEADLINE_MS ? 1 : 0;
    const wasSaved =
      call.endedAt &&
      !(call.tab.storeFailedAt >= call.startedAt) &&
      !(call.tab.frozenUntil > call.startedAt);
    const culprit =
      own.filter(({ key }) => !key)[reads] ??
      early.find(({ key, tab, sentAt }) => key && tab === asked.tab && sentAt < at + 60_000) ??
      early.find(
        (send) => send.key && send.key === asked.key && (send.call === asked.call || wasSaved),
      );
    if (culprit) flag('never early', 'a request left before Retry-After', asked, culprit);
  }

  if (writes.some(({ json }) => /marker/i.test(json)) || /marker/i.test(JSON.stringify(events))) {
    flag('no secrets', 'a marker reached a record or an event');
  }

  if (!last) flag('never stuck', 'a call never ended');
  else if (last.kind !== 'success' && last.kind !== 'unrecoverable')
    flag('never stuck', `the last outcome was ${last.kind}`);
  else if (!!last.orderId !== ledger.length > 0) {
    flag(
      'last word',
      `${last.kind} with ${ledger.length} charges at ${business.statusOf(last.id)}`,
      ...ledger.map(sendOf),
    );
  }
  return found;
}
