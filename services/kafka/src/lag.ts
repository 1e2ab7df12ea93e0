import { untilAborted } from '@ksef-pipeline/engine/timing/signals';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { withConnection } from './client/connection.ts';
import { coordinatorOf } from './client/coordinator.ts';
import { committedOffsets, offsetsAt } from './client/offsets.ts';
import { KafkaFailure } from './client/trouble.ts';
import { consumerGroups, type KafkaSettings } from './settings.ts';

const TIMEOUT_MS = 3000;

export interface PartitionLag {
  topic: string;
  partition: number;
  /** Offsets that can be read and are not yet committed. */
  lag: number;
}

/** The lag of the whole groups, whichever node reads each partition. Rejects soon if the broker does not answer. */
export async function readLag(settings: KafkaSettings, log: Logger): Promise<PartitionLag[]> {
  try {
    const lags = await withConnection(settings, log, ({ cluster }) =>
      untilAborted(groupLags(cluster, settings), AbortSignal.timeout(TIMEOUT_MS)),
    );
    if (!lags) throw new Error(`no answer in ${TIMEOUT_MS} ms`);
    return lags;
  } catch (error) {
    throw new KafkaFailure("read the consumer group's lag", error);
  }
}

async function groupLags(cluster: Cluster, settings: KafkaSettings): Promise<PartitionLag[]> {
  const lags: PartitionLag[] = [];
  for (const group of consumerGroups(settings)) {
    for (const { name: topic } of group.topics) {
      const ends = await offsetsAt(cluster, topic, 'end');
      if (ends.size === 0) continue;
      const coordinator = await coordinatorOf(cluster, group.id);
      const committed = await committedOffsets(coordinator, group.id, topic, [...ends.keys()]);
      const firsts = committed.size < ends.size ? await offsetsAt(cluster, topic, 'start') : undefined;
      for (const [partition, end] of [...ends].sort(([a], [b]) => a - b)) {
        const next = committed.get(partition)?.offset ?? firsts?.get(partition) ?? 0;
        lags.push({ topic, partition, lag: Math.max(0, end - next) });
      }
    }
  }
  return lags;
}
