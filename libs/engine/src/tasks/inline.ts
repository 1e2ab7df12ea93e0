import { gzipSync } from 'node:zlib';
import { createInspector } from '@ksef-pipeline/invoice/inspect';
import { inspectChunk } from './inspect-chunk.ts';
import { STREAMING_TASKS, type Tasks } from './tasks.ts';

/** Does the tasks on the calling thread: a worker's, or a command's that has too little work to start one. */
export function createInlineTasks(schemaDir: string): Tasks {
  const inspector = createInspector(schemaDir);
  return {
    width: 1,
    inspect: async (request) => inspectChunk(inspector, request),
    async readUpo(bytes) {
      const upo = (await import('@ksef-pipeline/ksef/upo')).readUpo(bytes);
      return upo && { ...upo, gzipped: gzipSync(bytes, { level: 1 }) };
    },
    ...STREAMING_TASKS,
  };
}
