import type { Input } from '@ksef-pipeline/engine/intake/input';
import type { Pipeline } from '@ksef-pipeline/engine/pipeline';
import type { Logger } from 'pino';
import type { Offsets } from '../client/offsets.ts';
import type { Chunk } from '../read/chunks.ts';
import type { InputTopic } from '../settings.ts';
import { pause, retryWaitMs } from '../waiting.ts';

/** Keeps the workers busy while a transaction is synced, and bounds memory at this many chunks. */
const CHUNKS_IN_FLIGHT = 4;
const SHORTAGE_CHECK_MS = 1000;

export interface RecorderOptions {
  pipeline: Pick<Pipeline, 'record' | 'storageShortage'>;
  topics: InputTopic[];
  /** Must not reject. */
  commit(offsets: Map<string, Offsets>): Promise<void>;
  /** Once it aborts, nothing new is taken and a failed call is not repeated. */
  signal: AbortSignal;
  log: Logger;
}

/** Records chunks, several at a time. An offset is committed only when everything before it is in the ledger. */
export async function recordChunks(chunks: AsyncIterable<Chunk>, options: RecorderOptions): Promise<void> {
  const commits = new Commits(options.commit);
  const inFlight: Promise<boolean>[] = [];
  try {
    for await (const chunk of chunks) {
      await waitForStorage(options);
      if (options.signal.aborted) break;
      const stored = Promise.all([inFlight.at(-1) ?? true, store(chunk, options)]).then(([earlier, own]) => {
        if (earlier && own) commits.add(chunk);
        return earlier && own;
      });
      inFlight.push(stored);
      if (inFlight.length >= CHUNKS_IN_FLIGHT) await inFlight.shift();
    }
  } finally {
    await inFlight.at(-1);
    await commits.idle();
  }
}

async function waitForStorage({ pipeline, signal, log }: RecorderOptions): Promise<void> {
  // A ledger that cannot answer will not record either, and that failure is reported.
  const ask = () => pipeline.storageShortage().catch(() => undefined);
  const shortage = await ask();
  if (shortage === undefined) return;
  log.error({ code: 'storage_shortage' }, `Reading from Kafka is paused: ${shortage}`);
  do await pause(SHORTAGE_CHECK_MS, signal);
  while (!signal.aborted && (await ask()) !== undefined);
  if (!signal.aborted) log.info('There is room again; reading from Kafka goes on');
}

/** Resolves to false if it gave up because of the signal. */
async function store(chunk: Chunk, { pipeline, topics, signal, log }: RecorderOptions): Promise<boolean> {
  const topic = topics.find(({ name }) => name === chunk.topic);
  if (!topic) return false;
  if (chunk.inputs.length === 0) return true;
  const inputs = inputsFor(topic, chunk.inputs);
  for (let failures = 0; ; failures++) {
    try {
      await pipeline.record(inputs, { account: topic.account, channel: 'kafka' });
      return true;
    } catch (err) {
      log.error({ err, from: inputs[0]?.source }, 'The ledger did not store these records, so they stay uncommitted');
    }
    await pause(retryWaitMs(failures), signal);
    if (signal.aborted) return false;
  }
}

/** Records of an urgent topic are urgent unless they say otherwise. */
export function inputsFor(topic: InputTopic, inputs: Input[]): Input[] {
  if (!topic.urgent) return inputs;
  return inputs.map((input) => ({ ...input, headers: { 'ksef-urgent': 'true', ...input.headers } }));
}

/** One commit at a time, each with all that was stored meanwhile. */
class Commits {
  readonly #commit: RecorderOptions['commit'];
  #due = new Map<string, Offsets>();
  #last = Promise.resolve();

  constructor(commit: RecorderOptions['commit']) {
    this.#commit = commit;
  }

  add({ topic, next }: Chunk): void {
    if (this.#due.size === 0) this.#last = this.#last.then(() => this.#send());
    this.#due.set(topic, new Map([...(this.#due.get(topic) ?? []), ...next]));
  }

  idle(): Promise<void> {
    return this.#last;
  }

  #send(): Promise<void> {
    const offsets = this.#due;
    this.#due = new Map();
    return this.#commit(offsets);
  }
}
