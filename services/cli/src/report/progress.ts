import { duration } from './text.ts';

export interface Progress {
  /** From 0 to 1; undefined when the end is not known. */
  share: number | undefined;
  text: string;
}

const TICK_MS = 150;
const BAR_WIDTH = 24;

/** Draws a bar on standard error while `work` runs, if that is a terminal. */
export async function withProgress<T>(read: () => Progress, work: () => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work();
  const startMs = performance.now();
  const timer = setInterval(() => {
    const { share, text } = read();
    const line = `${bar(share)}${text}  ${duration(performance.now() - startMs)}`;
    process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  }, TICK_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    process.stderr.write('\r\x1b[K');
  }
}

function bar(share: number | undefined): string {
  if (share === undefined) return '';
  return `${'█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')}  `;
}
