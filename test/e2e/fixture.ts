import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { killAll, startSimulatorProcess } from './harness.ts';
import { newSeller } from './seller.ts';

/** One simulator and one scratch folder for the calling test file; each test takes a seller of its own. */
export function useSimulator(args: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'ksef-e2e-'));
  const fixture = { url: '', folder, newSeller: (seed?: number) => newSeller(fixture.url, folder, seed) };
  beforeAll(async () => {
    fixture.url = (await startSimulatorProcess(args)).url;
  });
  afterAll(async () => {
    await killAll();
    rmSync(folder, { recursive: true, force: true });
  });
  return fixture;
}
