import { readArchivedInputs } from '@ksef-pipeline/engine/archive/archived-inputs';
import { contextOf, type InvoiceFilter, timeMs } from '@ksef-pipeline/engine/operate/filter';
import type { InputSource } from '@ksef-pipeline/engine/operate/replay-inputs';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { Bound, Range } from '@ksef-pipeline/kafka/replay';
import { CommandError } from '../failure.ts';
import type { Runtime } from '../runtime.ts';

export interface SourceOptions {
  /** True for the first input topic. */
  topic?: string | true;
  deadLetters?: boolean;
  archive?: boolean;
  partition?: number[];
  fromOffset?: number;
  toOffset?: number;
}

/** Undefined when the invoices are chosen from the ledger. Throws if the options do not fit together. */
export function sourceOf(
  options: SourceOptions,
  filter: InvoiceFilter,
): ((runtime: Runtime) => Promise<InputSource>) | undefined {
  const { topic, deadLetters, partition, fromOffset, toOffset } = options;
  const hasOffsets = fromOffset !== undefined || toOffset !== undefined;
  if (topic === undefined && !deadLetters) {
    if (hasOffsets || partition) throw new CommandError('offsets and partitions need --topic or --dead-letters.');
    if (!options.archive) return undefined;
    refuseOtherThan(['seller', 'since', 'until'], filter, 'the archive');
    return (runtime) => archiveSource(runtime, filter);
  }
  refuseOtherThan(['since', 'until'], filter, 'Kafka');
  if ((fromOffset !== undefined && filter.since) || (toOffset !== undefined && filter.until)) {
    throw new CommandError('give each end of the range as an offset or as a time, not as both.');
  }
  if (topic !== undefined && fromOffset === undefined && filter.since === undefined) {
    throw new CommandError(
      'say where to begin, with --from-offset or --since: history sent by mistake cannot be withdrawn.',
    );
  }
  return (runtime) => kafkaSource(runtime, options, filter);
}

async function kafkaSource(
  runtime: Runtime,
  options: SourceOptions,
  { since, until }: InvoiceFilter,
): Promise<InputSource> {
  const { readDeadLetters, readRange } = await import('@ksef-pipeline/kafka/replay');
  const { kafkaSettingsOf } = await import('../serve/kafka.ts');
  const { engine, log, clock } = runtime;
  const settings = kafkaSettingsOf(runtime);
  const boundOf = (
    offset: number | undefined,
    time: string | undefined,
    edge: 'since' | 'until',
  ): Bound | undefined => {
    if (offset !== undefined) return { offset };
    return time === undefined ? undefined : { timeMs: timeMs(time, edge, clock.nowMs()) };
  };
  const range: Range = {
    partitions: options.partition,
    from: boundOf(options.fromOffset, since, 'since'),
    to: boundOf(options.toOffset, until, 'until'),
  };
  const named = typeof options.topic === 'string' ? options.topic : (settings.topics[0]?.name ?? '');
  const topic = options.deadLetters ? settings.deadLetterTopic : named;
  const chunks = options.deadLetters
    ? readDeadLetters(range, { settings, log, pipeline: engine })
    : readRange(topic, range, { settings, log });
  return { selection: { topic, ...range }, channel: 'kafka', chunks };
}

/** The archive is filed by the day, in Warsaw, on which each session ended. */
async function archiveSource({ archive, clock, settings }: Runtime, filter: InvoiceFilter): Promise<InputSource> {
  const { seller, since, until } = filter;
  const selection = {
    context: seller && contextOf(seller),
    from: since && warsawDate(timeMs(since, 'since', clock.nowMs())),
    to: until && warsawDate(timeMs(until, 'until', clock.nowMs()) - 1),
  };
  const own = settings.ksef.environment;
  async function* chunks(): InputSource['chunks'] {
    for await (const chunk of readArchivedInputs(archive, selection)) {
      if (chunk.environment !== own && own !== 'simulator') {
        throw new CommandError(
          `the archive holds invoices of the ${chunk.environment} environment, which must not go to ${own}.`,
        );
      }
      yield chunk;
    }
  }
  return { selection: { archive: archive.location, ...selection }, channel: 'file', chunks: chunks() };
}

function refuseOtherThan(allowed: (keyof InvoiceFilter)[], filter: InvoiceFilter, source: string): void {
  if (Object.keys(filter).every((name) => allowed.includes(name as keyof InvoiceFilter))) return;
  const options = allowed.map((name) => `--${name}`).join(', ');
  throw new CommandError(`a replay from ${source} takes only these filters: ${options}.`);
}
