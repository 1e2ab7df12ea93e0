import type { Broker, Cluster } from 'kafkajs';
import { isBrokerError } from './trouble.ts';

/** Offsets by partition. */
export type Offsets = Map<number, number>;

export interface Committed {
  offset: number;
  metadata: string;
}

/** Empty if there is no such topic. */
export async function partitionsOf(cluster: Cluster, topic: string): Promise<number[]> {
  try {
    await cluster.connect();
    await cluster.addTargetTopic(topic);
  } catch (error) {
    if (isBrokerError(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return [];
    throw error;
  }
  return cluster
    .findTopicPartitionMetadata(topic)
    .map(({ partitionId }) => partitionId)
    .sort((a, b) => a - b);
}

/**
 * `end` stops short of the first transaction that is still open. A time, in ms since the epoch, gives the first record
 * stamped then or later, or else the end.
 */
export async function offsetsAt(cluster: Cluster, topic: string, place: 'start' | 'end' | number): Promise<Offsets> {
  const partitions = (await partitionsOf(cluster, topic)).map((partition) => ({ partition }));
  // The end is read first, so that a record which arrives between the two questions is not passed over.
  const offsets: Offsets = typeof place === 'number' ? await offsetsAt(cluster, topic, 'end') : new Map();
  const question = typeof place === 'number' ? { fromTimestamp: place } : { fromBeginning: place === 'start' };
  const [answer] = await cluster.fetchTopicsOffset([{ topic, partitions, ...question }]);
  for (const { partition, offset } of answer?.partitions ?? []) {
    if (Number(offset) >= 0) offsets.set(partition, Number(offset));
  }
  return offsets;
}

/** Partitions with no commit are left out. */
export async function committedOffsets(
  coordinator: Broker,
  groupId: string,
  topic: string,
  partitions: number[],
): Promise<Map<number, Committed>> {
  const topics = [{ topic, partitions: partitions.map((partition) => ({ partition, offset: '' })) }];
  const { responses } = await coordinator.offsetFetch({ groupId, topics });
  const found = responses.flatMap((response) => response.partitions as CommittedPartition[]);
  return new Map(
    found
      .filter(({ offset }) => Number(offset) >= 0)
      .map(({ partition, offset, metadata }) => [partition, { offset: Number(offset), metadata: metadata ?? '' }]),
  );
}

interface CommittedPartition {
  partition: number;
  offset: string;
  metadata?: string | null;
}
