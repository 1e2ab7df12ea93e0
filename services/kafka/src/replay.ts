import { DEFAULT_ACCOUNT, type Input } from '@ksef-pipeline/engine/intake/input';
import type { Pipeline } from '@ksef-pipeline/engine/pipeline';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { openConnection } from './client/connection.ts';
import { type Offsets, offsetsAt } from './client/offsets.ts';
import { KafkaFailure } from './client/trouble.ts';
import { inputsFor } from './intake/recorder.ts';
import { DEAD_LETTER_HEADERS, ownHeaders } from './publish/messages.ts';
import type { Position } from './read/fetch.ts';
import { type Cursor, readChunks } from './read/reader.ts';
import type { KafkaSettings } from './settings.ts';

export type Bound = { offset: number } | { timeMs: number };

/** By default everything that is there when reading starts. `to` includes its offset and excludes its time. */
export interface Range {
  partitions?: number[];
  from?: Bound;
  to?: Bound;
}

/** Ready for `pipeline.record(inputs, { account, channel: 'kafka' })`. */
export interface ReplayChunk {
  account: string;
  inputs: Input[];
}

interface ReplayOptions {
  settings: KafkaSettings;
  log: Logger;
}

/** Reads committed records of a topic again. It joins no consumer group and commits nothing. */
export async function* readRange(name: string, range: Range, options: ReplayOptions): AsyncGenerator<ReplayChunk> {
  const topic = options.settings.topics.find((candidate) => candidate.name === name);
  if (!topic) throw new RangeError(`${name} is not an input topic, so it has no account. Name it in KAFKA_TOPIC.`);
  for await (const inputs of readInputs(name, range, options)) {
    yield { account: topic.account, inputs: inputsFor(topic, inputs) };
  }
}

/** Reads dead letters as the records that they were. A value too large for the topic is taken from the ledger. */
export async function* readDeadLetters(
  range: Range,
  options: ReplayOptions & { pipeline: Pick<Pipeline, 'refusedInputs'> },
): AsyncGenerator<ReplayChunk> {
  for await (const letters of readInputs(options.settings.deadLetterTopic, range, options)) {
    let chunk: ReplayChunk | undefined;
    for (const letter of letters) {
      const account = letter.headers?.[DEAD_LETTER_HEADERS.account] ?? DEFAULT_ACCOUNT;
      const input = await originalOf(letter, options.pipeline, options.log);
      if (!input) continue;
      if (chunk && (chunk.account !== account || input.value !== letter.value)) {
        yield chunk;
        chunk = undefined;
      }
      chunk ??= { account, inputs: [] };
      chunk.inputs.push(input);
    }
    if (chunk) yield chunk;
  }
}

async function originalOf(
  letter: Input,
  pipeline: Pick<Pipeline, 'refusedInputs'>,
  log: Logger,
): Promise<Input | undefined> {
  const names = DEAD_LETTER_HEADERS;
  const { headers = {} } = letter;
  const id = headers[names.id] ?? '';
  const source = headers[names.origin] || letter.source;
  // A record that had no key was given its id as one.
  const key = letter.key === Buffer.from(id).toString('base64') ? undefined : letter.key;
  if (!headers[names.valueOmitted]) return { ...letter, source, key, headers: ownHeaders(headers) };
  const record = (await pipeline.refusedInputs([id])).get(id);
  if (record) return { ...record, format: 'any', source, key };
  log.warn({ id, source }, `Neither the dead letter nor the ledger has the record from ${source}: replay that offset`);
  return undefined;
}

async function* readInputs(topic: string, range: Range, { settings, log }: ReplayOptions): AsyncGenerator<Input[]> {
  const { cluster, close } = await openConnection(settings, log);
  const onOutOfRange = async ({ partition, offset }: Position): Promise<number> => {
    const first = (await offsetsAt(cluster, topic, 'start')).get(partition) ?? 0;
    if (first <= offset) throw new Error(`offset ${offset} is past the end of partition ${partition}`);
    log.error({ topic, partition }, `Kafka has deleted offsets ${offset} to ${first - 1} of ${topic}/${partition}`);
    return first;
  };
  try {
    const cursors = await cursorsOf(cluster, topic, range);
    const { signal } = new AbortController();
    for await (const { inputs } of readChunks(cluster, cursors, { ...settings, log, signal, onOutOfRange })) {
      if (inputs.length > 0) yield inputs;
    }
  } catch (error) {
    throw error instanceof RangeError ? error : new KafkaFailure(`read ${topic} from Kafka`, error);
  } finally {
    close();
  }
}

async function cursorsOf(cluster: Cluster, topic: string, { partitions, from, to }: Range): Promise<Cursor[]> {
  const ends = await offsetsAt(cluster, topic, 'end');
  if (ends.size === 0) throw new RangeError(`The Kafka topic ${topic} does not exist.`);
  const resolve = async (bound: Bound, past: number): Promise<Offsets> =>
    'timeMs' in bound
      ? offsetsAt(cluster, topic, bound.timeMs)
      : new Map([...ends.keys()].map((partition) => [partition, bound.offset + past]));
  const firsts = await (from ? resolve(from, 0) : offsetsAt(cluster, topic, 'start'));
  const limits = to ? await resolve(to, 1) : ends;
  return (partitions ?? [...ends.keys()]).map((partition) => {
    const end = ends.get(partition);
    if (end === undefined) throw new RangeError(`The Kafka topic ${topic} has no partition ${partition}.`);
    return { topic, partition, offset: firsts.get(partition) ?? end, end: Math.min(end, limits.get(partition) ?? end) };
  });
}
