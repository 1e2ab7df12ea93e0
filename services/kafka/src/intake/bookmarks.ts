import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { committedOffsets, type Offsets, offsetsAt, partitionsOf } from '../client/offsets.ts';
import type { Position } from '../read/fetch.ts';
import type { KafkaSettings } from '../settings.ts';
import type { Generation } from './member.ts';

export interface BookmarkOptions {
  cluster: Cluster;
  generation: Generation;
  groupId: string;
  startOf(topic: string): KafkaSettings['start'];
  log: Logger;
}

/**
 * The group's offsets, for one generation. Each commit also carries the time from which the group reads the topic.
 * A partition that is added or rebuilt later begins at that time, so it neither skips new records nor sends history.
 */
export class Bookmarks {
  readonly #options: BookmarkOptions;
  readonly #sinceMs = new Map<string, number>();

  constructor(options: BookmarkOptions) {
    this.#options = options;
  }

  /** Where to read each assigned partition from. A first offset is committed at once, or a restart would move it. */
  async open(): Promise<Position[]> {
    const positions: Position[] = [];
    for (const [topic, partitions] of Object.entries(this.#options.generation.assignment)) {
      for (const [partition, offset] of await this.#openTopic(topic, partitions)) {
        positions.push({ topic, partition, offset });
      }
    }
    return positions;
  }

  async commit(topics: Map<string, Offsets>): Promise<void> {
    await this.#options.generation.commit(
      [...topics].map(([topic, offsets]) => {
        const metadata = `since=${this.#sinceMs.get(topic)}`;
        return {
          topic,
          partitions: [...offsets].map(([partition, offset]) => ({ partition, offset: String(offset), metadata })),
        };
      }),
    );
  }

  /** Reports an offset that the broker does not have, and gives the one to go on from. */
  async recover({ topic, partition, offset }: Position): Promise<number> {
    const { cluster, log } = this.#options;
    const first = (await offsetsAt(cluster, topic, 'start')).get(partition) ?? 0;
    const place = { code: 'offset_out_of_range', topic, partition, offset };
    if (offset < first) {
      log.error(
        { ...place, resumed_at: first },
        `Kafka deleted offsets ${offset} to ${first - 1} of ${topic}/${partition} before they were read. Invoices in ` +
          "them were NOT sent: have the producer send them again, and lengthen the topic's retention.",
      );
      return first;
    }
    const again = (await this.#beginning(topic)).get(partition) ?? first;
    log.error(
      { ...place, resumed_at: again },
      `Offset ${offset} is past the end of ${topic}/${partition}, so the topic was rebuilt or the broker lost ` +
        `records. Reading again from ${again}; invoices that are already in the ledger will not be sent twice.`,
    );
    return again;
  }

  async #openTopic(topic: string, assigned: number[]): Promise<Offsets> {
    const { cluster, generation, groupId, log } = this.#options;
    const committed = await committedOffsets(
      generation.coordinator,
      groupId,
      topic,
      await partitionsOf(cluster, topic),
    );
    const kept = [...committed.values()].map(({ metadata }) => /^since=(\d+)$/.exec(metadata)?.[1]).find(Boolean);
    const start = kept ? Number(kept) : this.#options.startOf(topic);
    this.#sinceMs.set(topic, start === 'latest' ? Date.now() : start === 'earliest' ? 0 : start);

    const firsts: Offsets = new Map();
    const unread = assigned.filter((partition) => !committed.has(partition));
    if (unread.length > 0) {
      const offsets = await (start === 'latest' ? offsetsAt(cluster, topic, 'end') : this.#beginning(topic));
      for (const partition of unread) firsts.set(partition, offsetOf(offsets, topic, partition));
      await this.commit(new Map([[topic, firsts]]));
      log.info({ topic, offsets: Object.fromEntries(firsts) }, `The group had no offsets here and begins at these`);
    }
    return new Map(assigned.map((at) => [at, committed.get(at)?.offset ?? offsetOf(firsts, topic, at)]));
  }

  #beginning(topic: string): Promise<Offsets> {
    return offsetsAt(this.#options.cluster, topic, this.#sinceMs.get(topic) || 'start');
  }
}

function offsetOf(offsets: Offsets, topic: string, partition: number): number {
  const offset = offsets.get(partition);
  if (offset === undefined) throw new Error(`the broker gave no offset for ${topic}/${partition}`);
  return offset;
}
