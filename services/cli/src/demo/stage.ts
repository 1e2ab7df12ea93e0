import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Role } from '@ksef-pipeline/engine/setup';
import type { SimulatorOptions } from '@ksef-pipeline/simulator/options';
import { startSimulator } from '@ksef-pipeline/simulator/server';
import type { Simulator } from '@ksef-pipeline/simulator/simulator';
import { SCHEMA_DIR } from '../assets.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';

interface StagePlan {
  role: Role;
  /** Their NIPs. */
  sellers: string[];
  simulator: SimulatorOptions;
  env?: Record<string, string>;
}

/** A simulator and a ledger that last as long as `work`. None of the user's settings reach them. */
export async function withDemoStage<T>(
  plan: StagePlan,
  work: (runtime: Runtime, simulator: Simulator) => Promise<T>,
): Promise<T> {
  const { url, simulator, close } = await startSimulator({ schemaDir: SCHEMA_DIR, ...plan.simulator });
  const dataDir = await mkdtemp(join(tmpdir(), 'ksef-pipeline-demo-'));
  try {
    const config = join(dataDir, 'sellers.yaml');
    await writeFile(config, JSON.stringify({ sellers: plan.sellers.map((nip) => ({ nip, token: `demo-${nip}` })) }));
    const env = { KSEF_URL: url, KSEF_DATA_DIR: dataDir, KSEF_LOG_LEVEL: 'error', ...plan.env };
    const settings = await loadSettings({ config }, env);
    return await withRuntime(settings, { role: plan.role, proxy: { httpsProxy: '' } }, (runtime) =>
      work(runtime, simulator),
    );
  } finally {
    await close();
    await rm(dataDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
