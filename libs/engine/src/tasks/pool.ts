import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { RequestBuffers, type RequestMessage, readResult } from './messages.ts';
import { STREAMING_TASKS, type Tasks } from './tasks.ts';

export interface PoolOptions {
  workerUrl: URL;
  schemaDir: string;
  threads?: number | undefined;
}

export interface TaskPool extends Tasks {
  /** Starts these threads now and has them compile the usual schema, which would otherwise delay the first invoice. */
  warmUp(urgent: boolean): void;
  close(): Promise<void>;
}

/** The ledger is written by one thread, which more inspectors than this would only wait for. */
const THREADS_MAX = 4;

/** Threads start when first needed. Urgent invoices have one of their own, so no bulk chunk is ever in their way. */
export function createTaskPool(options: PoolOptions): TaskPool {
  const threads = options.threads ?? Math.min(availableParallelism(), THREADS_MAX);
  const width = threads + 1;
  const buffers = new RequestBuffers(width);
  const pools = new Map<boolean, Piscina>();

  function poolFor(urgent: boolean): Piscina {
    const pool =
      pools.get(urgent) ??
      new Piscina({
        filename: options.workerUrl.href,
        workerData: { schemaDir: options.schemaDir, urgent },
        minThreads: 1,
        maxThreads: urgent ? 1 : threads,
        idleTimeout: 60_000,
        recordTiming: false,
        // A thread that waits for tasks on an atomic never runs its event loop, which is what frees native buffers.
        atomics: 'disabled',
        resourceLimits: { maxYoungGenerationSizeMb: 8 },
      });
    pools.set(urgent, pool);
    return pool;
  }

  return {
    width,
    async inspect(request, urgent) {
      const run = (message: RequestMessage, moved: ArrayBuffer[]) =>
        poolFor(urgent).run(message, { name: 'inspect', transferList: moved as never });
      return readResult(await buffers.withMessage(request, run));
    },
    readUpo: (bytes) => poolFor(false).run(bytes, { name: 'readUpo' }),
    ...STREAMING_TASKS,
    warmUp(urgent) {
      for (let thread = 0; thread < (urgent ? 1 : threads); thread++) {
        // The first real task meets the same failure, and reports it.
        poolFor(urgent)
          .run(undefined, { name: 'warmUp' })
          .catch(() => {});
      }
    },
    async close() {
      await Promise.all([...pools.values()].map((pool) => pool.destroy()));
    },
  };
}
