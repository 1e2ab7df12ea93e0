// kafkajs's own consumer is not used. It lets records of aborted transactions through, inflates without a limit, sends
// no heartbeat while a batch is handled, and moves past an offset that is out of range without saying what was lost.

import type { Pipeline } from '@ksef-pipeline/engine/pipeline';
import { untilAborted } from '@ksef-pipeline/engine/timing/signals';
import type { Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { withConnection } from '../client/connection.ts';
import { explain, KafkaFailure } from '../client/trouble.ts';
import type { ConsumerGroup, KafkaSettings } from '../settings.ts';
import { pause, retryWaitMs } from '../waiting.ts';
import type { Layout } from './assign.ts';
import { runGeneration } from './generation.ts';
import { type Generation, layoutOf, Member } from './member.ts';

/** A connection that lasted this long was sound, so its failure starts the backoff afresh. */
const STEADY_MS = 30_000;
const FAILURES_BEFORE_ERROR = 3;

export interface ConsumerOptions {
  pipeline: Pipeline;
  settings: KafkaSettings;
  log: Logger;
  /** Called when the broker refuses our settings before anything was read. Later refusals are logged and retried. */
  onFatal(error: Error): void;
}

/** Keeps one consumer group's topics flowing into the ledger, through rebalances and outages. */
export class Consumer {
  readonly #group: ConsumerGroup;
  readonly #options: ConsumerOptions;
  readonly #member: Member;
  readonly #stopping = new AbortController();
  readonly #abandoned = new AbortController();
  readonly #missingSinceMs = new Map<string, number>();
  readonly #running: Promise<void>;
  #hasRead = false;
  #failures = 0;

  constructor(group: ConsumerGroup, options: ConsumerOptions) {
    this.#group = group;
    this.#options = { ...options, log: options.log.child({ group: group.id }) };
    this.#member = new Member(group.id, options.settings.sessionTimeoutMs);
    this.#running = this.#supervise();
  }

  /** Stores and commits what was read, and leaves the group. At the deadline, it is left for the next reader. */
  async stop(deadline: AbortSignal): Promise<void> {
    this.#stopping.abort();
    await untilAborted(this.#running, deadline);
    this.#abandoned.abort();
  }

  async #supervise(): Promise<void> {
    const { settings, log, onFatal } = this.#options;
    const stopping = this.#stopping.signal;
    while (!stopping.aborted) {
      const startedAtMs = Date.now();
      try {
        await withConnection(settings, log, ({ cluster }) => untilAborted(this.#read(cluster), this.#abandoned.signal));
      } catch (error) {
        if (stopping.aborted) return;
        const names = this.#group.topics.map(({ name }) => name).join(', ');
        const failure = new KafkaFailure(`read ${names} from Kafka`, error);
        const { needsPerson } = explain(error);
        if (needsPerson && !this.#hasRead) return onFatal(failure);
        if (Date.now() - startedAtMs > STEADY_MS) this.#failures = 0;
        log[needsPerson || this.#failures >= FAILURES_BEFORE_ERROR ? 'error' : 'warn'](failure.message);
        await pause(retryWaitMs(this.#failures++), stopping);
      }
    }
  }

  async #read(cluster: Cluster): Promise<void> {
    const { settings, pipeline, log } = this.#options;
    const { id: groupId, topics } = this.#group;
    const stopping = this.#stopping.signal;
    for (;;) {
      const joined = await untilAborted(this.#join(cluster), stopping);
      if (!joined) return;
      const startOf = (topic: string) =>
        settings.start === 'latest' ? (this.#missingSinceMs.get(topic) ?? 'latest') : settings.start;
      const onReading = (): void => {
        this.#hasRead = true;
        log.info({ partitions: joined.generation.assignment }, 'Reading from Kafka');
      };
      const reading = { cluster, groupId, topics, startOf, stopping, onReading };
      await runGeneration({ ...settings, ...joined, ...reading, pipeline, log });
      if (stopping.aborted) return void (await joined.generation.leave());
    }
  }

  async #join(cluster: Cluster): Promise<{ layout: Layout; generation: Generation }> {
    const names = this.#group.topics.map(({ name }) => name);
    const layout = await layoutOf(cluster, names);
    this.#noteMissing(layout);
    const present = names.filter((name) => layout[name]?.length);
    return { layout, generation: await this.#member.join(cluster, present) };
  }

  /** All of a topic that appears later is new, so `latest` must not pass over its first records. */
  #noteMissing(layout: Layout): void {
    for (const [topic, partitions] of Object.entries(layout)) {
      if (partitions.length > 0) continue;
      if (!this.#missingSinceMs.has(topic)) this.#missingSinceMs.set(topic, Date.now());
      this.#options.log.warn({ topic }, `The topic ${topic} does not exist. It will be read once it does.`);
    }
  }
}
