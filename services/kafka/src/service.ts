import { Consumer, type ConsumerOptions } from './intake/consumer.ts';
import { type PartitionLag, readLag } from './lag.ts';
import { startFeeds } from './publish/feeds.ts';
import { consumerGroups } from './settings.ts';

export interface KafkaService {
  /** Stores and commits what was read, and leaves the consumer groups. Outcomes go on being written. */
  stopIntake(deadline: AbortSignal): Promise<void>;
  /** Stops the intake too, then writes what the outbox still holds, until the deadline. */
  stop(deadline: AbortSignal): Promise<void>;
  /** Asks the broker, and rejects within seconds if it is away. */
  lag(): Promise<PartitionLag[]>;
}

/** Resolves without waiting for the broker: its absence delays only Kafka. */
export async function startKafka(options: ConsumerOptions): Promise<KafkaService> {
  const { pipeline, settings, log } = options;
  // A new subscription starts at the outbox's end, so it must exist before the first record is read.
  const feeds = await startFeeds(pipeline, settings, log);
  const consumers = consumerGroups(settings).map((group) => new Consumer(group, options));
  const stopIntake = async (deadline: AbortSignal): Promise<void> => {
    await Promise.all(consumers.map((consumer) => consumer.stop(deadline)));
  };
  return {
    stopIntake,
    async stop(deadline) {
      await stopIntake(deadline);
      await feeds.stop(deadline);
    },
    lag: () => readLag(settings, log),
  };
}
