import type { ReplyName } from './replies.ts';

const choice = <Value extends string>(label: string, options: Record<Value, string>) => ({
  label,
  options,
});

/** The settings that are picked from a list. The editor and the link parser both read this. */
export const CHOICES = {
  temper: choice('A duplicate in flight', {
    rerun: 'Runs again',
    reject: 'Gets a 409',
    wait: 'Waits for the first',
  }),
  item: choice('Basket', {
    roses: 'Roses',
    sofa: 'Sofa (needs input)',
    piano: 'Piano (needs review)',
  }),
  card: choice('Card', {
    approve: 'Approved',
    decline: 'Declined',
    accept: 'Accepted, then approved',
    accept_then_decline: 'Accepted, then declined',
    challenge: 'Challenged by the bank',
  }),
  buyer: choice('The buyer', {
    once: 'Pays once',
    double_click: 'Double-clicks',
    reload: 'Reloads',
    new_card: 'Reloads, changes card',
    second_tab: 'Pays in a second tab',
  }),
  transport: choice('Transport', { rest: 'REST', mcp: 'MCP' }),
  store: choice('Key store', { working: 'Works', broken: 'Refuses writes' }),
};

export interface Range {
  label: string;
  min: number;
  max: number;
}

/** The settings that are whole numbers. All but `chargeMs` are the client's policy. */
export const RANGES = {
  chargeMs: { label: 'A charge takes (ms)', min: 0, max: 120_000 },
  maxAttempts: { label: 'maxAttempts', min: 1, max: 20 },
  timeoutMs: { label: 'timeoutMs', min: 100, max: 120_000 },
  deadlineMs: { label: 'deadlineMs', min: 100, max: 300_000 },
  quietMs: { label: 'quietMs', min: 0, max: 120_000 },
  readAfterMs: { label: 'readAfterMs', min: 0, max: 120_000 },
  backoffMs: { label: 'backoffMs', min: 0, max: 60_000 },
} satisfies Record<string, Range>;

export const FAULT_CHOICES = {
  when: choice('When', {
    before: 'Before the work',
    during: 'In mid-charge',
    after: 'After the work',
  }),
  on: choice('On', { send: 'A send', read: 'A read' }),
};

export const FAULT_RANGES = {
  times: { label: 'Times', min: 1, max: 99 },
  retryAfter: { label: 'Retry-After (s)', min: 0, max: 3600 },
} satisfies Record<string, Range>;

export const MAX_FAULTS = 12;
export const SPEEDS = [1, 4, 16, 100];
export const DEFAULT_SPEED = 4;

type Chosen<Table extends Record<string, { options: object }>> = {
  [Name in keyof Table]: keyof Table[Name]['options'];
};

export type FaultSetting = Chosen<typeof FAULT_CHOICES> &
  Record<keyof typeof FAULT_RANGES, number> & { reply: ReplyName };

export type Settings = Chosen<typeof CHOICES> &
  Record<keyof typeof RANGES, number> & { faults: FaultSetting[] };

/** The library's defaults for a completion. */
export const DEFAULT_POLICY = {
  maxAttempts: 5,
  timeoutMs: 15_000,
  deadlineMs: 45_000,
  quietMs: 15_000,
  readAfterMs: 1500,
  backoffMs: 500,
};

export const DEFAULT_SETTINGS: Settings = {
  faults: [],
  temper: 'rerun',
  item: 'roses',
  card: 'approve',
  buyer: 'once',
  transport: 'rest',
  store: 'working',
  chargeMs: 800,
  ...DEFAULT_POLICY,
};

export const keysOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

/** The policy values that differ from the defaults. */
export const policyOf = (settings: Settings): Partial<typeof DEFAULT_POLICY> =>
  Object.fromEntries(
    keysOf(DEFAULT_POLICY)
      .filter((name) => settings[name] !== DEFAULT_POLICY[name])
      .map((name) => [name, settings[name]]),
  );

export const fault = (reply: ReplyName, rest?: Partial<FaultSetting>): FaultSetting => ({
  reply,
  when: 'before',
  on: 'send',
  times: 1,
  retryAfter: 0,
  ...rest,
});
