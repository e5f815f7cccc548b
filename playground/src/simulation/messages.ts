import type { Outcome, UcpEvent } from 'ucp-retry';
import type { Charge, SeenRequest } from 'ucp-retry/testing';
import type { Settings } from '../scenario/settings.ts';
import type { Caller } from '../timeline/trace.ts';

/** The two clients that are compared. Each has a business of its own. */
export type Side = 'ucp' | 'plain';

export const ORIGIN = 'https://shop.example';
export const PROFILE = 'https://store.example/.well-known/ucp';
export const endpointFor = ({ transport }: Settings) =>
  `${ORIGIN}/ucp/${transport === 'mcp' ? 'mcp' : 'v1'}`;

/** What one side has done so far, in every tab. */
export interface SideLog {
  events: UcpEvent[];
  outcomes: Outcome[];
  ledger: Charge[];
  requests: SeenRequest[];
  callers: Record<string, Caller>;
  checkoutId?: string;
}

export interface RunState extends Record<Side, SideLog> {
  /** The names under which the client has used its store. */
  recordNames: string[];
  /** `paused` waits for the visitor to reload or to open a tab. */
  phase: 'running' | 'paused' | 'finished';
}

/** A page's first message. It comes with the port for all the others. */
export interface Hello {
  runId: string;
  settings: Settings;
  speed: number;
  /** The Web Lock that the page holds for as long as it is there. */
  presence: string;
}

export interface WireRequest {
  url: string;
  method: string;
  headers: [string, string][];
  body?: string;
}

/** A response crosses in pieces, since a fault may stop halfway through the body. */
export type ResponsePart =
  | { part: 'head'; status: number; headers: [string, string][] }
  | { part: 'chunk'; bytes: Uint8Array }
  | { part: 'end' | 'dropped' };

export type PageMessage =
  /** Answers a tick: nothing happens in this page before `nextAt`. */
  | { type: 'idle'; nextAt: number }
  | { type: 'wake' | 'carry_on' }
  | { type: 'speed'; speed: number }
  | { type: 'fetch'; side: Side; id: number; request: WireRequest }
  | { type: 'abort'; id: number }
  | { type: 'event'; side: Side; event: UcpEvent; resumed?: boolean }
  | { type: 'outcome'; outcome: Outcome }
  | { type: 'checkout'; side: Side; id: string }
  | { type: 'record'; name: string };

export interface Welcome {
  type: 'welcome';
  now: number;
  state: RunState;
  presence: string;
  /** Every business calls its first checkout chk_1, so each run has a store scope of its own. */
  scope: string;
  /** `first` starts the run. `cued` is the reload or second tab that the scenario waited for. */
  arrival: 'first' | 'cued' | 'later';
}

export type HostMessage =
  | Welcome
  /** `state` is left out when it has not changed. */
  | { type: 'tick'; now: number; state?: RunState }
  | ({ type: 'response'; id: number } & ResponsePart);
