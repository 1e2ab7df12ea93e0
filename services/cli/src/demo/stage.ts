import { hash } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startSimulator } from '@ksef-pipeline/simulator/server';
import type { Simulator } from '@ksef-pipeline/simulator/simulator';
import { SCHEMA_DIR } from '../assets.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';
import { DEMO_NIP, demoInvoice, REJECTED_NUMBER } from './invoices.ts';

/** A simulator and a ledger that last as long as `work`. None of the user's settings reach them. */
export async function withDemoStage<T>(work: (runtime: Runtime, simulator: Simulator) => Promise<T>): Promise<T> {
  const { url, simulator, close } = await startSimulator({
    schemaDir: SCHEMA_DIR,
    keepBodies: false,
    faults: {
      close_reply_lost: { count: 1 },
      invoice_rejected: { hashes: [hash('sha256', demoInvoice(REJECTED_NUMBER), 'base64')] },
    },
  });
  const dataDir = await mkdtemp(join(tmpdir(), 'ksef-pipeline-demo-'));
  try {
    const env = {
      KSEF_URL: url,
      KSEF_NIP: DEMO_NIP,
      KSEF_TOKEN: 'demo',
      KSEF_DATA_DIR: dataDir,
      KSEF_LOG_LEVEL: 'error',
    };
    const settings = await loadSettings({}, env);
    return await withRuntime(settings, { role: 'command', proxy: { httpsProxy: '' } }, (runtime) =>
      work(runtime, simulator),
    );
  } finally {
    await close();
    await rm(dataDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
