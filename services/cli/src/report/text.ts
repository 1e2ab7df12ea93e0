import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';

const COLOURS = { green: 32, yellow: 33, red: 31, dim: 2, bold: 1 };

const STATUS_COLOURS: Record<string, keyof typeof COLOURS> = {
  accepted: 'green',
  valid: 'green',
  invalid: 'red',
  rejected: 'red',
  conflict: 'red',
};

export function duration(ms: number): string {
  if (ms < 90_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 90 * 60_000) return `${Math.round(ms / 60_000)} min`;
  return `${(ms / HOUR_MS).toFixed(1)} h`;
}

/** File names and invoice numbers are users' text, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, ' ');
}

export function paint(colour: keyof typeof COLOURS, text: string): string {
  const wanted = process.stdout.isTTY && process.stdout.hasColors();
  return wanted ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

export function paintStatus(status: string, text = status): string {
  return paint(STATUS_COLOURS[status] ?? 'yellow', text);
}

/** Columns as wide as their widest cell; those named in `right` line up on the right. */
export function table(rows: string[][], right: number[] = []): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number) =>
    cell[right.includes(column) ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return rows.map((row) => `  ${row.map(pad).join('  ').trimEnd()}\n`).join('');
}
