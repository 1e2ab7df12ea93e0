import { getPriority, setPriority } from 'node:os';
import { workerData } from 'node:worker_threads';
import { inspectionRules } from '../intake/rules.ts';
import { createInlineTasks } from './inline.ts';
import { type RequestMessage, type ResultMessage, readRequest, writeResult } from './messages.ts';
import type { ReadUpo } from './tasks.ts';

// Bulk inspection yields to the main thread, which sends, settles and answers tills. Only Linux sets this per thread.
if (!workerData.urgent && process.platform === 'linux') setPriority(Math.min(getPriority() + 10, 19));

const EMPTY_FA3 = '<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/"/>';

const tasks = createInlineTasks(workerData.schemaDir);

export async function inspect(message: RequestMessage): Promise<ResultMessage> {
  return writeResult(await tasks.inspect(readRequest(message), false));
}

export async function warmUp(): Promise<void> {
  const input = { value: Buffer.from(EMPTY_FA3), format: 'xml', source: null } as const;
  await tasks.inspect({ inputs: [input], rules: inspectionRules(0, false), keepBodies: false }, false);
}

export function readUpo(bytes: Uint8Array): Promise<ReadUpo | undefined> {
  return tasks.readUpo(bytes);
}
