import type { UcpEvent } from 'ucp-retry';
import { duration } from './format.ts';
import {
  KINDS,
  MEANINGS,
  REQUEST_REASONS,
  STATES,
  STOP_REASONS,
  STORE_USES,
  WAITS,
} from './sentences.ts';
import type { Step } from './step.ts';
import { byTime, type EventOf, groupBy, type Trace } from './trace.ts';

type Request = EventOf<'send' | 'read'>;
type Shape = Omit<Step, 'id' | 'call'>;

export const PLAIN_OPERATION = 'ky.post';

function sentenceFor(request: Request, reply?: EventOf<'reply'>): string {
  const isPlain = request.operation === PLAIN_OPERATION;
  const why =
    isPlain && request.reason === 'resend'
      ? 'The loop resends under the same key, without asking what became of the last send'
      : REQUEST_REASONS[request.reason];
  if (!reply) return `${why}.`;
  if (reply.stateAfter) return `${why}; ${STATES[reply.stateAfter]}.`;
  if (isPlain) return `${why}; ${reply.status ? `it gets a ${reply.status}` : 'no answer comes'}.`;
  const readFailed = request.type === 'read' && /^(lost|failed)$/.test(reply.reason);
  return `${why}; ${readFailed ? 'the read fails' : MEANINGS[reply.reason]}.`;
}

function requestStep(request: Request, reply: EventOf<'reply'> | undefined, until: number): Shape {
  const title = request.type === 'send' ? `Send ${request.attempt ?? ''}`.trim() : 'Read';
  const abandoned = reply?.reason === 'abandoned';
  const ended = abandoned ? undefined : reply;
  const calm = !ended || ended.reason === 'answered' || ended.reason === 'accepted';
  return {
    lane: 'client',
    kind: request.type,
    start: request.at,
    end: reply?.at ?? until,
    title,
    label: title,
    result: ended && `${ended.status ?? (ended.code === 'timeout' ? 'timeout' : 'lost')}`,
    sentence: sentenceFor(request, reply),
    tone: calm ? 'neutral' : 'bad',
    layer: ended?.layer,
    amongReads: request.type === 'read',
    state: reply?.stateAfter,
    requestId: request.requestId,
    ending: ended && (ended.status ? 'replied' : 'lost'),
    facts: [
      ['Status', reply ? (reply.status ?? 'no reply') : 'no reply yet'],
      ['Code', reply?.code],
      ['JSON-RPC code', reply?.rpcCode],
      [
        'State',
        (reply?.stateBefore || reply?.stateAfter) &&
          `${reply.stateBefore ?? 'not seen'} → ${reply.stateAfter ?? 'not seen'}`,
      ],
      ['Delay asked', reply?.retryAfterMs !== undefined && duration(reply.retryAfterMs)],
      ['Request id', request.requestId],
      ['Key hash', request.keyHash],
      ['Payload hash', request.payloadHash],
    ],
  };
}

function storeLabel({ ok, reason, record, durationMs }: EventOf<'store'>): string | undefined {
  if (!ok) return 'failed';
  if (reason === 'lock') return durationMs > 100 ? 'got the lock' : 'locked';
  return reason === 'before_send' ? 'key stored' : record;
}

function otherStep(event: UcpEvent, until: number): Shape | undefined {
  const instant = { lane: 'client', start: event.at, end: event.at, tone: 'neutral' } as const;
  if (event.type === 'wait') {
    const [source, sentence] = WAITS[event.reason];
    return {
      ...instant,
      kind: 'wait',
      end: Math.min(event.at + event.delayMs, until),
      title: 'Wait',
      label: source,
      result: duration(event.delayMs),
      sentence,
      amongReads: event.reason === 'poll',
      facts: [
        ['Delay', duration(event.delayMs)],
        ['Delay from', source],
      ],
    };
  }
  if (event.type === 'store') {
    const [title, worked, failed] = STORE_USES[event.reason];
    return {
      lane: 'store',
      kind: 'store',
      start: event.at - event.durationMs,
      end: event.at,
      title,
      label: storeLabel(event),
      result: event.ok ? event.record : 'failed',
      sentence: event.ok ? worked : failed,
      tone: event.ok ? 'neutral' : 'bad',
      facts: [['Record', event.record ?? 'none']],
    };
  }
  if (event.type === 'refresh') {
    const sentence = 'After a 401 the client gets new credentials, once, and keeps the key.';
    return { ...instant, kind: 'refresh', title: 'Refresh', sentence, facts: [] };
  }
  if (event.type !== 'decision') return;
  const isPlain = event.operation === PLAIN_OPERATION;
  return {
    ...instant,
    kind: 'decision',
    title: 'Decision',
    result: isPlain && event.kind === 'unavailable' ? 'error' : event.kind,
    sentence: STOP_REASONS[event.reason],
    tone: KINDS[event.kind].tone,
    layer: event.layer,
    facts: [
      ['Decision', !isPlain && event.decision],
      ['Code', event.code],
      ['Key hash', event.keyHash],
    ],
  };
}

const cutStep = (at: number): Shape => ({
  lane: 'client',
  kind: 'cut',
  start: at,
  end: at,
  title: 'Cut off',
  sentence: 'The call never reached a decision: its page or process went away.',
  tone: 'bad',
  facts: [],
});

/** The steps of the client and its store. With `now`, a call that has no decision is still running. */
export function clientSteps({ events, callers = {} }: Trace, now?: number): Step[] {
  const calls = [...groupBy(byTime(events), ({ callId }) => callId)];
  const manyPages = Object.values(callers).some(({ page }) => page > 1);

  return calls.flatMap(([callId, own]) => {
    const [first] = own;
    const decision = own.find((event) => event.type === 'decision');
    if (!first) return [];
    const { page, goneAt, resumed } = callers[callId] ?? {};
    // What resume() finds is drawn as calls of their own.
    if (resumed && first.operation === 'resume' && (decision?.kind ?? 'success') === 'success')
      return [];

    const cutAt = decision ? undefined : now === undefined ? own.at(-1)?.at : goneAt;
    const until = decision?.at ?? cutAt ?? now ?? first.at;
    const replies = new Map(
      own.flatMap((event) => (event.type === 'reply' ? [[event.requestId, event] as const] : [])),
    );
    const name = `${resumed ? 'resume' : first.operation}()${manyPages ? ` in page ${page}` : ''}`;

    const { keyHash } =
      own.find((event): event is Request => event.type === 'send') ?? decision ?? {};
    const shapes = own.map((event) => {
      return event.type === 'send' || event.type === 'read'
        ? requestStep({ keyHash, ...event }, replies.get(event.requestId), until)
        : otherStep(event, until);
    });
    return [...shapes, cutAt === undefined ? undefined : cutStep(cutAt)].flatMap((shape, index) =>
      shape ? { ...shape, id: `${callId} ${index}`, call: { id: callId, name } } : [],
    );
  });
}
