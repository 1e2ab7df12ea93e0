import type { JSX } from 'preact';
import { words } from './format.ts';

export type Tone = 'good' | 'busy' | 'warning' | 'critical' | 'notice';

const TONES: Record<string, Tone> = {
  accepted: 'good',
  settled: 'good',
  active: 'good',
  sending: 'busy',
  opened: 'busy',
  closing: 'busy',
  processing: 'busy',
  held: 'warning',
  paused: 'warning',
  abandoned: 'warning',
  invalid: 'critical',
  rejected: 'critical',
  conflict: 'critical',
  stopped: 'critical',
  no_answer: 'critical',
};

/** Of an invoice's status, or a batch's or seller's state. */
export function toneOf(state: string): Tone {
  return TONES[state] ?? 'notice';
}

export function Badge({ state }: { state: string }): JSX.Element {
  return <span class={`badge ${toneOf(state)}`}>{words(state)}</span>;
}
