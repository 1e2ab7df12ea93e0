import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import type { ChunkRequest } from './inspect-chunk.ts';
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
    width: threads + 2,
    inspect(request, urgent) {
      const { moved, buffer } = inOneBuffer(request);
      return poolFor(urgent).run(moved, { name: 'inspect', transferList: [buffer] as never });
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

/** A view would take all of its buffer along to the thread, as a copy. One exact buffer is moved instead. */
function inOneBuffer(request: ChunkRequest): { moved: ChunkRequest; buffer: ArrayBuffer } {
  const all = Buffer.allocUnsafeSlow(request.inputs.reduce((size, input) => size + input.value.length, 0));
  let offset = 0;
  const inputs = request.inputs.map((input) => {
    const value = new Uint8Array(all.buffer, offset, input.value.length);
    value.set(input.value);
    offset += value.length;
    return { ...input, value };
  });
  return { moved: { ...request, inputs }, buffer: all.buffer };
}
