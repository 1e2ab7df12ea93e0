import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { killAll } from '../e2e/harness.ts';

/** What every scenario is given. */
export interface Bench {
  /** Invoices in the main job; other scenarios scale from it. */
  count: number;
  seed: number;
  /** Removed at the end. */
  folder: string;
  /** Makes a thing once per run, so that scenarios can share an input or a baseline. */
  once<T>(name: string, make: () => T): T;
}

export async function withBench(options: { count: number; seed?: number }, work: (bench: Bench) => Promise<void>) {
  const { count, seed = randomInt(2 ** 30) } = options;
  const folder = mkdtempSync(join(tmpdir(), 'ksef-bench-'));
  const made = new Map<string, unknown>();
  const once = <T>(name: string, make: () => T): T => {
    if (!made.has(name)) made.set(name, make());
    return made.get(name) as T;
  };
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.arch}, Node ${process.version}`;
  console.log(`Seed ${seed}, ${count} invoices, ${machine}`);
  try {
    await work({ count, seed, folder, once });
  } finally {
    await killAll();
    rmSync(folder, { recursive: true, force: true });
  }
}
