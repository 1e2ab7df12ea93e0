import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';

const UNITS: [string, number][] = [
  ['day', DAY_MS],
  ['hour', HOUR_MS],
  ['minute', 60_000],
];

/** Not `Intl`, whose first use takes longer than inspecting an invoice. */
export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** In the largest unit of which there are two or more. */
export function lasting(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, size]) => ms >= 2 * size) ?? ['second', 1000];
  return counted(Math.floor(ms / unitMs), unit);
}
