import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { table } from '@ksef-pipeline/cli/report/text';
import { type Ended, type ProcessOptions, run, startSimulatorProcess } from '../e2e/harness.ts';
import type { Bench } from './bench.ts';

export interface Measured extends Ended {
  /** From process start to exit. */
  wallMs: number;
  cpuMs: number;
  peakBytes: number;
}

const REPORT_USAGE = new URL('../../test/bench/report-usage.mjs', import.meta.url).href;

/** Give `options` to a process of the harness, and call `read` once it has ended. */
export function metered(bench: Bench, options: ProcessOptions = {}) {
  const file = join(bench.folder, `usage-${randomUUID()}.json`);
  return {
    options: { ...options, nodeArgs: ['--import', REPORT_USAGE], env: { ...options.env, BENCH_USAGE_FILE: file } },
    read: (): { cpuMs: number; peakBytes: number } => JSON.parse(readFileSync(file, 'utf8')),
  };
}

/** Runs the command, or `options.script`, and throws unless it ends with `status`. */
export async function measureRun(
  bench: Bench,
  args: string[],
  options?: ProcessOptions,
  status = 0,
): Promise<Measured> {
  const meter = metered(bench, options);
  const startMs = performance.now();
  const ended = await run(args, meter.options);
  const wallMs = performance.now() - startMs;
  if (ended.status !== status) throw new Error(`${args.join(' ')} ended with ${ended.status}:\n${ended.stderr}`);
  return { ...ended, wallMs, ...meter.read() };
}

/** Runs `work` against a new light stand-in, a process of its own under production's limits, and adds its CPU time. */
export async function withStandIn<T>(bench: Bench, work: (url: string) => Promise<T>, args: string[] = []) {
  const meter = metered(bench);
  const standIn = await startSimulatorProcess(['--light', ...args], meter.options);
  const result = await work(standIn.url).finally(standIn.stop);
  // Windows ends a process without letting it report.
  return { ...result, standInCpuMs: process.platform === 'win32' ? Number.NaN : meter.read().cpuMs };
}

export function printRuns(count: number, runs: Record<string, Measured & { standInCpuMs: number }>): void {
  const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
  const rows = Object.entries(runs).map(([name, { wallMs, cpuMs, peakBytes, standInCpuMs }]) => [
    name,
    seconds(wallMs),
    ((count * 1000) / wallMs).toFixed(0),
    seconds(cpuMs),
    `${(peakBytes / 1e6).toFixed(0)} MB`,
    seconds(standInCpuMs),
  ]);
  const heading = ['', 'wall', 'invoices/s', 'CPU', 'peak memory', "stand-in's CPU"];
  process.stdout.write(table([heading, ...rows], [1, 2, 3, 4, 5]));
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / whole).toFixed(0)}%`;
}
