import { untilAborted } from '@ksef-pipeline/engine/timing/signals';
import type { Cluster } from 'kafkajs';
import { errorFromCode } from '../client/kafkajs-internals.ts';
import { type Chunk, type ChunkOptions, chunksOf, type Span } from './chunks.ts';
import { type FetchedPartition, fetchPartitions, type Position } from './fetch.ts';

const OFFSET_OUT_OF_RANGE = 1;

export type Cursor = Position & Span;

export interface ReadOptions extends ChunkOptions {
  signal: AbortSignal;
  /** Gives the offset to go on from when the broker no longer has, or never had, the one asked for. */
  onOutOfRange(position: Position): Promise<number>;
}

interface Answer {
  leader: string;
  cursors: Cursor[];
  fetched: FetchedPartition[];
}

/**
 * Reads committed records, in order within each partition, until every cursor is at its end or the signal aborts.
 * Each leader has one fetch open, so an idle broker does not slow a busy one. Rejects when a leader moves or is away.
 */
export async function* readChunks(cluster: Cluster, starts: Cursor[], options: ReadOptions): AsyncGenerator<Chunk> {
  const answers = new Map<string, Promise<Answer>>();
  const ask = (leader: string, cursors: Cursor[]): void => {
    const unfinished = cursors.filter(({ offset, end }) => end === undefined || offset < end);
    if (unfinished.length === 0) return;
    const answer = fetchFrom(cluster, leader, unfinished);
    // It may fail after the reader has ended.
    answer.catch(() => {});
    answers.set(leader, answer);
  };
  for (const [leader, cursors] of byLeader(cluster, starts)) ask(leader, cursors);
  while (answers.size > 0) {
    const answer = await untilAborted(Promise.race(answers.values()), options.signal);
    if (!answer) return;
    answers.delete(answer.leader);
    yield* readAnswer(answer, options);
    // A broker fills its response in the order asked, so each partition takes its turn at the front.
    ask(answer.leader, [...answer.cursors.slice(1), ...answer.cursors.slice(0, 1)]);
  }
}

function byLeader(cluster: Cluster, cursors: Cursor[]): Map<string, Cursor[]> {
  const groups = new Map<string, Cursor[]>();
  for (const cursor of cursors) {
    const [leader] = Object.keys(cluster.findLeaderForPartitions(cursor.topic, [cursor.partition]));
    if (leader === undefined) throw new Error(`${cursor.topic}/${cursor.partition} has no leader`);
    groups.set(leader, [...(groups.get(leader) ?? []), { ...cursor }]);
  }
  return groups;
}

async function fetchFrom(cluster: Cluster, leader: string, cursors: Cursor[]): Promise<Answer> {
  return { leader, cursors, fetched: await fetchPartitions(await cluster.findBroker({ nodeId: leader }), cursors) };
}

/** Moves the answer's cursors past what it yields. */
async function* readAnswer({ cursors, fetched }: Answer, options: ReadOptions): AsyncGenerator<Chunk> {
  const byPlace = new Map(fetched.map((part) => [`${part.topic}/${part.partition}`, part]));
  for (const topic of new Set(cursors.map((cursor) => cursor.topic))) {
    const parts: { fetched: FetchedPartition; span: Cursor }[] = [];
    for (const cursor of cursors.filter((candidate) => candidate.topic === topic)) {
      const part = byPlace.get(`${topic}/${cursor.partition}`);
      if (part?.errorCode === OFFSET_OUT_OF_RANGE) {
        cursor.offset = await options.onOutOfRange(cursor);
        yield { topic, inputs: [], next: new Map([[cursor.partition, cursor.offset]]) };
      } else if (part?.errorCode) throw errorFromCode(part.errorCode);
      else if (part) parts.push({ fetched: part, span: cursor });
    }
    for await (const chunk of chunksOf(topic, parts, options)) {
      for (const { span } of parts) span.offset = chunk.next.get(span.partition) ?? span.offset;
      yield chunk;
    }
  }
}
