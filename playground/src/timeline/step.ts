import type { Layer } from 'ucp-retry';
import type { Tone } from './sentences.ts';

export type Fact = [name: string, value: string | number | undefined | false];

/** One thing on the timeline that can be selected. Times are epoch milliseconds. */
export interface Step {
  id: string;
  lane: 'store' | 'client' | 'business';
  kind:
    | 'send'
    | 'read'
    | 'wait'
    | 'refresh'
    | 'decision'
    | 'cut'
    | 'store'
    | 'work'
    | 'charge'
    | 'state';
  start: number;
  end: number;
  title: string;
  /** What fits on the mark itself. */
  label?: string;
  result?: string;
  sentence: string;
  facts: Fact[];
  tone: Tone;
  layer?: Layer;
  /** The call that it belongs to, and that call's name. */
  call?: { id: string; name: string };
  requestId?: string;
  /** It is drawn in the row of its call’s reads, below the sends. */
  amongReads?: boolean;
  /** The checkout’s status in the reply. */
  state?: string;
  /** For a request: whether it has ended with a reply, or with none. */
  ending?: 'replied' | 'lost';
}
