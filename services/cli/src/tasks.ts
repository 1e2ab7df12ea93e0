import type { TaskPool } from '@ksef-pipeline/engine/tasks/pool';
import { SCHEMA_DIR, WORKER_URL } from './assets.ts';

/** Worker threads, or this thread for a job so small that it would be over before they had started. */
export async function openTasks({ small, threads }: { small?: boolean; threads?: number }): Promise<TaskPool> {
  if (small) {
    const { createInlineTasks } = await import('@ksef-pipeline/engine/tasks/inline');
    return { ...createInlineTasks(SCHEMA_DIR), warmUp() {}, close: async () => {} };
  }
  const { createTaskPool } = await import('@ksef-pipeline/engine/tasks/pool');
  return createTaskPool({ workerUrl: WORKER_URL, schemaDir: SCHEMA_DIR, threads });
}
