import { neverArrived } from './business-steps.ts';
import type { Step } from './step.ts';
import { groupBy, type RequestRecord } from './trace.ts';

// Heights are in pixels. Horizontal positions stay times, and become percentages when drawn.
const ROW = 24;
const SMALL_ROW = 14;
const CAPTION = 20;
/** Above a row of sends, for their results. */
const HEADROOM = 13;
const LANE_TITLE = 21;
const LANE_PADDING = 6;
const NETWORK = 34;
/** With more uses of the store than this, their names are left to the details. */
const MOST_NAMED = 8;

export interface Point {
  at: number;
  y: number;
}

/** A message between the client and the business. A lost one stops on the way. */
export interface Wire {
  step: Step;
  from: Point;
  to: Point;
  lost?: 'request' | 'reply';
}

export interface Layout {
  height: number;
  lanes: { name: string; top: number; height: number }[];
  captions: { text: string; y: number }[];
  namesStoreUses: boolean;
  /** The middle of each step's row. */
  rows: Map<Step, number>;
  wires: Wire[];
}

/** Gives each step the first row that is free, and returns the rows' count. */
function pack(steps: Step[], top: number, rows: Layout['rows'], gapMs = 0, height = ROW): number {
  const freeFrom: number[] = [];
  for (const step of steps) {
    const free = freeFrom.findIndex((time) => time <= step.start);
    const row = free < 0 ? freeFrom.length : free;
    freeFrom[row] = step.end + gapMs;
    rows.set(step, top + (row + 0.5) * height);
  }
  return Math.max(freeFrom.length, 1) * height;
}

function wiresOf(step: Step, record: RequestRecord, ends: [number, number, number]): Wire[] {
  const [clientY, networkY, businessY] = ends;
  const sent = { at: step.start, y: clientY };
  if (neverArrived(record)) {
    return [{ step, from: sent, to: { at: record.at, y: networkY }, lost: 'request' }];
  }
  const out: Wire = { step, from: sent, to: { at: record.at, y: businessY } };
  const { fault, endedAt } = record;
  // A reply is taken to travel for as long as its request did.
  const travelMs = record.at - step.start;
  const leftAt = Math.max(record.at, step.end - travelMs);
  if (step.ending === 'replied') {
    return [out, { step, from: { at: leftAt, y: businessY }, to: { at: step.end, y: clientY } }];
  }
  const lostAt = fault?.reply === 'hang' ? endedAt : step.ending && fault ? leftAt : undefined;
  if (lostAt === undefined) return [out];
  const to = { at: lostAt + travelMs / 2, y: networkY };
  return [out, { step, from: { at: lostAt, y: businessY }, to, lost: 'reply' }];
}

/** Lays out one call from `top`, and returns its height. */
function layOutCall(steps: Step[], top: number, rows: Layout['rows']): number {
  const isPoint = ({ kind }: Step) => kind === 'decision' || kind === 'cut' || kind === 'refresh';
  const spans = steps.filter((step) => !isPoint(step));
  const sends = spans.some(({ kind }) => kind === 'send');
  const upper = spans.filter(({ amongReads }) => !sends || !amongReads);
  const lower = spans.filter(({ amongReads }) => sends && amongReads);
  const rowsTop = top + (sends ? HEADROOM : 0);
  for (const point of steps.filter(isPoint)) rows.set(point, rowsTop + ROW / 2);
  const middle = rowsTop + pack(upper, rowsTop, rows);
  return middle - top + (lower.length && pack(lower, middle, rows));
}

/** `leastHeights` lines the lanes up with those of a timeline beside this one. */
export function layOut(
  steps: Step[],
  requests: RequestRecord[],
  spanMs: number,
  leastHeights: number[] = [],
): Layout {
  const ofKind = (wanted: Step['kind']) => steps.filter(({ kind }) => kind === wanted);
  const clientSteps = steps.filter(({ lane }) => lane === 'client');
  const rows: Layout['rows'] = new Map();
  const namesStoreUses = ofKind('store').length <= MOST_NAMED;
  const layout: Layout = { height: 0, lanes: [], captions: [], rows, wires: [], namesStoreUses };
  const addLane = (name: string, fill: (top: number) => number) => {
    const needed = LANE_TITLE + fill(layout.height + LANE_TITLE) + LANE_PADDING;
    const height = Math.max(needed, leastHeights[layout.lanes.length] ?? 0);
    layout.lanes.push({ name, top: layout.height, height });
    layout.height += height;
  };

  // Uses of the store come in bursts, so they are stacked where they would hide each other.
  const storeGapMs = spanMs / (namesStoreUses ? 6 : 40);
  addLane('Key store', (top) =>
    Math.max(pack(ofKind('store'), top, rows, storeGapMs, SMALL_ROW), 2 * SMALL_ROW),
  );

  const calls = [...groupBy(clientSteps, ({ call }) => call?.id).values()];
  addLane('Client', (top) => {
    let y = top;
    for (const own of calls) {
      if (calls.length > 1) {
        layout.captions.push({ text: own[0]?.call?.name ?? '', y: y + 2 });
        y += CAPTION;
      }
      y += layOutCall(own, y, rows);
    }
    return Math.max(y - top, HEADROOM + 2 * ROW);
  });

  const networkY = layout.height + NETWORK / 2;
  layout.height += NETWORK;
  const businessTop = layout.height;
  const workFor = new Map(ofKind('work').map((step) => [step.requestId, step]));
  // This lane's title is below its rows, out of the way of the wires.
  addLane('Business', () => {
    const top = businessTop + LANE_PADDING;
    const height = pack(ofKind('work'), top, rows);
    const states = ofKind('state');
    return Math.max(height, states.length && height + pack(states, top + height, rows, spanMs / 4));
  });
  for (const charge of ofKind('charge')) {
    const cause = workFor.get(charge.requestId);
    rows.set(charge, (cause && rows.get(cause)) ?? businessTop + LANE_PADDING + ROW / 2);
  }

  const records = new Map(requests.map((record) => [record.requestId, record]));
  layout.wires = clientSteps.flatMap((step) => {
    const record = step.requestId && records.get(step.requestId);
    if (!record) return [];
    const target = workFor.get(step.requestId);
    const businessY = (target && rows.get(target)) ?? businessTop;
    return wiresOf(step, record, [rows.get(step) ?? 0, networkY, businessY]);
  });
  return layout;
}

/** Round times for the axis, about `count` of them. */
export function axisTicks(spanMs: number, count: number): number[] {
  const rough = spanMs / count;
  const unit = [3_600_000, 60_000].find((size) => rough >= size) ?? 1;
  const power = unit * 10 ** Math.floor(Math.log10(rough / unit));
  const step = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  return Array.from({ length: Math.ceil((spanMs * 0.95) / step) }, (_, index) => index * step);
}
