import uPlot from 'uplot';
import type { Tone } from '../ui/badge.tsx';
import { minute, shortDay, ZONE } from '../ui/format.ts';

export interface Line {
  name: string;
  tone: Tone;
  shape: 'bars' | 'line' | 'area' | 'dots';
}

export interface Unit {
  /** The distances that grid lines may have. */
  ticks: number[];
  tick(value: number): string;
  value(value: number): string;
}

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const TIME_TICKS_MS = [1, 2, 5, 10, 15, 30, 60, 180, 360, 720, 1440, 2880, 4320].map((minutes) => minutes * MINUTE_MS);

/** An empty plot in the colours of the present theme. `onPoint` is told which step the pointer is over. */
export function createPlot(holder: HTMLElement, lines: Line[], unit: Unit, onPoint: (step?: number) => void): uPlot {
  const style = getComputedStyle(holder);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`);
  const axis = { stroke: colour('muted'), font: `11px ${style.fontFamily}`, ticks: { show: false } };
  const options: uPlot.Options = {
    width: holder.clientWidth,
    height: holder.clientHeight,
    ms: 1,
    padding: [8, 16, 0, 0],
    tzDate: (atMs) => uPlot.tzDate(new Date(atMs), ZONE),
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: 'traffic' } },
    hooks: { setCursor: [(plot) => onPoint(plot.cursor.idx ?? undefined)] },
    scales: { y: { range: (_, __, max) => [0, Math.max(2 * (unit.ticks[0] ?? 1), (max ?? 0) * 1.1)] } },
    series: [{}, ...lines.map((line) => seriesOf(line, colour(line.tone)))],
    axes: [
      { ...axis, size: 28, space: 56, grid: { show: false }, incrs: TIME_TICKS_MS, values: timeTicks },
      {
        ...axis,
        size: (_, ticks) => 22 + 6 * Math.max(3, ...(ticks ?? []).map((tick) => tick.length)),
        space: 28,
        grid: { stroke: colour('line'), width: 1 },
        incrs: unit.ticks,
        values: (_, ticks) => ticks.map(unit.tick),
      },
    ],
  };
  return new uPlot(options, undefined, holder);
}

function timeTicks(_: uPlot, ticks: number[], __: number, ___: number, gapMs: number): string[] {
  return ticks.map((atMs) => (gapMs >= DAY_MS ? shortDay(atMs) : minute(atMs)));
}

function seriesOf({ name: label, shape }: Line, colour: string): uPlot.Series {
  const plain = { label, stroke: colour, width: 1.5, points: { show: false } };
  if (shape === 'bars') return { ...plain, width: 0, fill: `${colour}c0`, paths: uPlot.paths.bars?.({ size: [0.7] }) };
  if (shape === 'area') return { ...plain, fill: `${colour}22` };
  if (shape === 'line') return plain;
  // Latency is known only for the steps in which something was accepted, so no line joins them.
  return { ...plain, paths: () => null, points: { show: true, size: 5, width: 0, fill: colour } };
}
