import type { StopReason } from '../events.ts';
import type { Identity } from '../journal/identity.ts';
import { type Operation, readerOf } from '../protocol/operations.ts';
import type { Verdict } from '../protocol/verdict.ts';
import { within } from '../runtime.ts';
import { boundsOf, type Call, emit } from './call.ts';
import { nextStep, type RequestStep } from './next-step.ts';
import { onLook, onReply, onSend, type Progress } from './progress.ts';
import { type Flight, launch, prepare, type RequestDetail } from './request.ts';

/** What a write adds to the loop. */
export interface Writer extends Identity {
  /** Records the coming send. A reason means that it must not leave. */
  beforeSend?(): Promise<StopReason | undefined>;
  /** Saves what was learnt, so that it outlives a reload during the wait that follows. */
  checkpoint?(): Promise<unknown>;
}

/** The one retry loop. It carries out `nextStep` until that says stop. */
export async function run(call: Call, progress: Progress, writer?: Writer): Promise<StopReason> {
  const { runtime } = call.connection;
  const { operation, policy } = progress;
  const { id, payload } = call;
  let flight: Flight | undefined;

  const moment = () => ({ now: runtime.monotonic(), random: runtime.random() });
  const land = (verdict: Verdict) => {
    flight = undefined;
    onReply(progress, verdict, moment());
  };
  /** Waits for `work`, unless the reply to the send in flight comes first. */
  const unlessLanded = async <T>(work: Promise<T>): Promise<T | undefined> => {
    const first = await Promise.race([
      work.then((value) => ({ value })),
      ...(flight ? [flight.verdict] : []),
    ]);
    if ('value' in first) return first.value;
    land(first);
  };
  /** Preparing takes time, in which an abort, the deadline or another call's wait may come. */
  const stillDue = (action: string) => {
    const bounds = boundsOf(call);
    const step = nextStep(progress, bounds);
    return 'at' in step && step.action === action && step.at <= bounds.now;
  };

  async function wait({ at, source }: RequestStep): Promise<void> {
    if (!flight && writer?.checkpoint) await writer.checkpoint();
    const delayMs = at - runtime.monotonic();
    const stillOffline = source === 'offline' && call.trace.at(-1)?.type === 'wait';
    if (!flight && !stillOffline && delayMs > 0) {
      const reason = source === 'retry_after' && call.holdIsGuess ? 'backoff' : source;
      emit(call, { type: 'wait', reason, delayMs: Math.ceil(delayMs) });
    }
    const verdict = await within(runtime, delayMs, flight?.verdict, call.options.signal);
    if (verdict) land(verdict);
  }

  async function send({ reason }: RequestStep): Promise<StopReason | undefined> {
    const { key, keyHash, payloadHash } = writer ?? {};
    // A repeat reads the resource in place of the call's own operation.
    const isOwn = operation === call.operation;
    const request = await prepare(call, {
      operation,
      id,
      payload: isOwn ? payload : undefined,
      key,
    });
    if (!stillDue('send')) return;
    if ('wire' in request && writer?.beforeSend) {
      const refusal = await writer.beforeSend();
      if (refusal || !stillDue('send')) return refusal;
    }
    onSend(progress, runtime.monotonic());
    progress.mayBeCopied = 'wire' in request && runtime.resends?.();
    const detail: RequestDetail = isOwn
      ? { type: 'send', reason, attempt: progress.sends, keyHash, payloadHash }
      : { type: 'read', reason: 'repeat' };
    flight = launch(call, request, detail, policy.timeoutMs);
  }

  async function read({ reason }: RequestStep): Promise<void> {
    const reader = readerOf(operation) as Operation;
    const request = await unlessLanded(prepare(call, { operation: reader, id }));
    if (!request || !stillDue('read')) return;
    const readAt = runtime.monotonic();
    // Unless a resend depends on it, a hung read is dropped early: the next may get through.
    const isLast = readAt >= progress.quietUntil && progress.state !== 'unsent';
    const patience = isLast ? Infinity : 2000 + readAt - progress.startedAt;
    const probe = launch(
      call,
      request,
      { type: 'read', reason },
      Math.min(policy.timeoutMs, patience),
    );
    // A read that the reply overtook may show an older state than the reply did.
    const look = await unlessLanded(probe.verdict);
    if (!look) return probe.abandon();
    onLook(progress, look, readAt, moment());
    // There is only one last look, however it went.
    if (reason === 'last_look') progress.look = look;
  }

  for (;;) {
    const bounds = boundsOf(call);
    const step = nextStep(progress, bounds);
    if (step.action === 'stop') {
      if (flight) await flight.abandon();
      return step.reason;
    }
    if (step.action === 'await_reply') land(await (flight as Flight).verdict);
    else if (step.at > bounds.now) await wait(step);
    else if (step.action === 'read') await read(step);
    else {
      const refusal = await send(step);
      if (refusal) return refusal;
    }
  }
}
