import * as v from 'valibot';
import { atLeast, callback, checkOptions, httpsUrl, runtimeOption } from '../options.ts';
import { type OperationName, operations } from '../protocol/operations.ts';
import type { CheckoutStatus } from '../protocol/resources.ts';
import { HOUR, type Runtime, systemRuntime, within } from '../runtime.ts';
import { type Decoded, decodeMcp, decodeRest, respondJson } from './bindings.ts';
import type { Authorization, Charge } from './checkouts.ts';
import { profileOf, protocolError } from './documents.ts';
import { type Fault, FaultSchema, faultyResponse, untilAborted } from './faults.ts';
import { shop } from './shop.ts';
import { checkSignature, type PublicJwk } from './signatures.ts';
import { keyKeeper, type Temper } from './tempers.ts';

/** The options of `simulatedBusiness`. */
export interface BusinessOptions {
  /** Default `wait`. */
  temper?: Temper;
  /** Refuses other writes to a checkout while it charges. Default true for `wait`, else false. */
  locksCheckouts?: boolean;
  /** How long a charge takes. Default 0. */
  chargeMs?: number;
  /** How long an accepted completion takes to end. Default 3 s. */
  settleMs?: number;
  /** The HTTP status of a decline. Default 200. */
  declineStatus?: 200 | 402 | 403;
  /** Default: by the token. `decline…`, `accept…`, `accept_then_decline…` and `challenge…` do that. */
  authorize?: (token: string | undefined, checkoutId: string) => Authorization;
  /** How long it remembers a key. Default 48 hours. */
  keyLifeMs?: number;
  /** When a checkout expires. Default 6 hours. */
  checkoutLifeMs?: number;
  /** The platform's public keys. With these, every operation must be signed. */
  signingKeys?: PublicJwk[];
  /** How MCP results are sent. Default `json`. */
  mcpReplies?: 'json' | 'events';
  /** Default: one of its own, since ids start anew and a store may outlive the business. */
  origin?: string;
  /** Called when `requests` or `ledger` has changed. */
  onChange?: () => void;
  runtime?: Runtime;
}

/** A request that was sent to the business. */
export interface SeenRequest {
  operation: OperationName | 'discover';
  id?: string;
  key?: string;
  requestId?: string;
  /** The raw body. */
  body: string;
  /** Epoch milliseconds. */
  at: number;
  fault?: Fault;
  /** The business's true status, and when it finished. Absent if the request never reached it. */
  status?: number;
  endedAt?: number;
}

/** A UCP business in memory. */
export interface SimulatedBusiness {
  /** Pass it as the client's `fetch`, or serve it as a fetch handler. */
  fetch(input: Request | string | URL, init?: RequestInit): Promise<Response>;
  origin: string;
  /** The REST endpoint. */
  endpoint: string;
  mcpEndpoint: string;
  /** Every charge, oldest first. */
  ledger: Charge[];
  /** Every request, oldest first. */
  requests: SeenRequest[];
  /** Replaces the faults that coming requests meet. */
  script(...faults: Fault[]): void;
  statusOf(checkoutId: string): CheckoutStatus | undefined;
  /** Ends a checkout's outstanding challenge, as the buyer's bank would. */
  endChallenge(checkoutId: string, passed: boolean): void;
  /** Drops a checkout, as some businesses do once it has ended. */
  forget(checkoutId: string): void;
}

const OptionsSchema = v.strictObject({
  temper: v.optional(v.picklist(['wait', 'reject', 'rerun'])),
  locksCheckouts: v.optional(v.boolean()),
  chargeMs: atLeast(0),
  settleMs: atLeast(0),
  declineStatus: v.optional(v.picklist([200, 402, 403])),
  authorize: callback,
  keyLifeMs: atLeast(0),
  checkoutLifeMs: atLeast(0),
  signingKeys: v.optional(v.array(v.object({ kid: v.string() }))),
  mcpReplies: v.optional(v.picklist(['json', 'events'])),
  origin: v.optional(httpsUrl),
  onChange: callback,
  runtime: runtimeOption,
});

// Not random, which a Worker's module scope does not allow.
let opened = 0;

const byToken = (token = '') =>
  (/^(accept_then_decline|accept|decline|challenge)/.exec(token)?.[0] ??
    'approve') as Authorization;

/** A business with the checkout lifecycle, a ledger of charges and scripted faults. */
export function simulatedBusiness(options: BusinessOptions = {}): SimulatedBusiness {
  checkOptions(OptionsSchema, options);
  const { temper = 'wait', chargeMs = 0, runtime = systemRuntime, signingKeys, onChange } = options;
  const { origin } = new URL(options.origin ?? `https://shop-${runtime.now()}-${++opened}.example`);
  const endpoints = { rest: `${origin}/ucp/v1`, mcp: `${origin}/ucp/mcp` };
  const ledger: Charge[] = [];
  const requests: SeenRequest[] = [];
  let script: { fault: Fault; left: number }[] = [];

  const keepKeys = keyKeeper(temper, options.keyLifeMs ?? 48 * HOUR, runtime);
  const { sessions, perform } = shop({
    origin,
    runtime,
    chargeMs,
    settleMs: options.settleMs ?? 3000,
    checkoutLifeMs: options.checkoutLifeMs ?? 6 * HOUR,
    locksCheckouts: options.locksCheckouts ?? temper === 'wait',
    declineStatus: options.declineStatus ?? 200,
    authorize: options.authorize ?? byToken,
    onCharge(charge) {
      ledger.push(charge);
      onChange?.();
    },
  });

  async function serve(request: Request, seen: SeenRequest, decoded?: Decoded): Promise<Response> {
    if (!decoded) {
      return respondJson(
        { status: 200, body: profileOf(endpoints) },
        { 'cache-control': 'public, max-age=60' },
      );
    }
    const { respond } = decoded;
    const refusal = signingKeys && (await checkSignature(request, seen.body, signingKeys));
    if (refusal) return respond(refusal);
    const run = () => perform({ ...decoded, key: seen.key, requestId: seen.requestId });
    if (operations[decoded.operation].effect === 'read') return respond(await run());
    return keepKeys({ request, text: seen.body, respond, run });
  }

  async function fetch(input: Request | string | URL, init?: RequestInit): Promise<Response> {
    const isPlain = input instanceof Request && !Object.keys(init ?? {}).length;
    const request = isPlain ? input : new Request(input, init);
    const { method, headers } = request;
    const body = await request.text();
    const { pathname } = new URL(request.url);
    const decoded =
      pathname === '/ucp/mcp'
        ? decodeMcp(body, options.mcpReplies === 'events')
        : decodeRest(method, pathname, body);
    if (!decoded && pathname !== '/.well-known/ucp') {
      return respondJson(
        protocolError(400, 'unknown_operation', 'No UCP operation is at this address.'),
      );
    }

    const operation = decoded?.operation ?? 'discover';
    const scripted = script.find(
      ({ fault, left }) => left > 0 && (fault.on ?? 'completeCheckout') === operation,
    );
    if (scripted) scripted.left--;
    const fault = scripted?.fault;
    const key = headers.get('idempotency-key') ?? undefined;
    const requestId = headers.get('request-id') ?? undefined;
    const seen: SeenRequest = {
      operation,
      id: decoded?.id || undefined,
      key,
      requestId,
      body,
      at: runtime.now(),
      fault,
    };
    requests.push(seen);
    onChange?.();

    // The work does not stop when the client goes away.
    const work = async () => {
      const response = await serve(request, seen, decoded);
      Object.assign(seen, { status: response.status, endedAt: runtime.now() });
      onChange?.();
      return response;
    };
    const aborted = untilAborted(request.signal);
    const reply = async () => {
      if (!fault) return work();
      if (fault.when === 'after') await work();
      if (fault.when === 'during') await Promise.race([work(), within(runtime, chargeMs / 2)]);
      return faultyResponse(fault.reply, decoded?.respond ?? respondJson, aborted);
    };
    const response = await Promise.race([reply(), aborted]);
    if (!response.headers.has('date'))
      response.headers.set('date', new Date(runtime.now()).toUTCString());
    return response;
  }

  return {
    fetch,
    origin,
    endpoint: endpoints.rest,
    mcpEndpoint: endpoints.mcp,
    ledger,
    requests,
    script(...faults) {
      for (const fault of faults) checkOptions(FaultSchema, fault);
      script = faults.map((fault) => ({ fault, left: fault.times ?? 1 }));
    },
    statusOf: sessions.statusOf,
    endChallenge: sessions.endChallenge,
    forget: sessions.forget,
  };
}
