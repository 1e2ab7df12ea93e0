import { workerData } from 'piscina';
import { createInlineTasks } from './inline.ts';
import type { ChunkRequest, InspectedChunk } from './inspect-chunk.ts';
import type { ReadUpo } from './tasks.ts';

const tasks = createInlineTasks(workerData.schemaDir);

export function inspect(request: ChunkRequest): Promise<InspectedChunk> {
  return tasks.inspect(request, false);
}

export function readUpo(bytes: Uint8Array): Promise<ReadUpo | undefined> {
  return tasks.readUpo(bytes);
}
