import type { StopReason } from '../events.ts';
import type { Identity } from '../journal/identity.ts';
import { type Operation, readerOf } from '../protocol/operations.ts';
import type { Verdict } from '../protocol/verdict.ts';
import { within } from '../runtime.ts';
import { boundsOf, type Call, emit } from './call.ts';
import { nextStep } from './next-step.ts';
import { onLook, onReply, onSend, type Progress } from './progress.ts';
import { type Flight, launch, prepare } from './request.ts';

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

  for (;;) {
    const bounds = boundsOf(call);
    const step = nextStep(progress, bounds);

    if (step.action === 'stop') {
      flight?.abandon();
      await flight?.verdict;
      return step.reason;
    }

    if (step.action === 'await_reply') {
      if (flight) land(await flight.verdict);
    } else if (step.at > bounds.now) {
      if (!flight && writer?.checkpoint) await writer.checkpoint();
      const delayMs = step.at - runtime.monotonic();
      const stillOffline = step.source === 'offline' && call.trace.at(-1)?.type === 'wait';
      if (!flight && !stillOffline && delayMs > 0) {
        const reason = step.source === 'retry_after' && call.holdIsGuess ? 'backoff' : step.source;
        emit(call, { type: 'wait', reason, delayMs: Math.ceil(delayMs) });
      }
      const verdict = await within(runtime, delayMs, flight?.verdict, call.options.signal);
      if (verdict) land(verdict);
    } else if (step.action === 'send') {
      const request = await prepare(call, {
        operation,
        id,
        payload: operation.body ? payload : undefined,
        key: writer?.key,
      });
      if (!stillDue('send')) continue;
      if ('wire' in request && writer?.beforeSend) {
        const refusal = await writer.beforeSend();
        if (refusal) return refusal;
        if (!stillDue('send')) continue;
      }
      onSend(progress, runtime.monotonic());
      if ('wire' in request) {
        const { keyHash, payloadHash } = writer ?? {};
        const detail =
          operation === call.operation
            ? ({
                type: 'send',
                reason: step.reason,
                attempt: progress.sends,
                keyHash,
                payloadHash,
              } as const)
            : ({ type: 'read', reason: 'repeat' } as const);
        flight = launch(call, request, detail, policy.timeoutMs);
      } else land(request);
    } else {
      const request = await unlessLanded(
        prepare(call, { operation: readerOf(operation) as Operation, id }),
      );
      if (!request || !stillDue('read')) continue;
      const readAt = runtime.monotonic();
      // Unless a resend depends on it, a hung read is dropped early: the next may get through.
      const isLast = readAt >= progress.quietUntil && progress.state !== 'unsent';
      const patience = isLast ? Infinity : 2000 + readAt - progress.startedAt;
      const probe =
        'wire' in request
          ? launch(
              call,
              request,
              { type: 'read', reason: step.reason },
              Math.min(policy.timeoutMs, patience),
            )
          : { verdict: Promise.resolve(request), abandon() {} };
      // A read that the reply overtook may show an older state than the reply did.
      const look = await unlessLanded(probe.verdict);
      if (look) {
        onLook(progress, look, readAt, moment());
        // There is only one last look, however it went.
        if (step.reason === 'last_look') progress.look = look;
      } else {
        probe.abandon();
        await probe.verdict;
      }
    }
  }
}
