import type { Pipeline } from '@ksef-pipeline/engine/pipeline';
import { type KafkaService, startKafka } from '@ksef-pipeline/kafka/service';
import type { KafkaSettings } from '@ksef-pipeline/kafka/settings';
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { type KafkaBroker, startBroker } from '../../../infra/servers/kafka/broker.ts';
import { MemoryPipeline } from './memory-pipeline.ts';

export const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, at) => `${prefix}-${at}`);

/** One broker for the calling file; each test takes topics and a group of its own, and runs the service in-process. */
export function useService(startBrokers = async () => [await startBroker()]) {
  const services: KafkaService[] = [];
  let setUps = 0;
  const fixture = { broker: undefined as unknown as KafkaBroker, brokers: [] as KafkaBroker[], setUp };
  beforeAll(async () => {
    fixture.brokers = await startBrokers();
    [fixture.broker] = fixture.brokers;
  });
  afterEach(() => Promise.all(services.splice(0).map((service) => service.stop(AbortSignal.timeout(5000)))));
  afterAll(() => Promise.all(fixture.brokers.map((broker) => broker.close())));

  /** Creates the input and outcome topics, but not the dead-letter topic. */
  async function setUp({ partitions = 1, config = {} } = {}) {
    const topic = `in-${++setUps}`;
    const settings: KafkaSettings = {
      brokers: [fixture.broker.address],
      clientId: 'test',
      groupId: `group-${setUps}`,
      start: 'earliest',
      sessionTimeoutMs: 3000,
      inflatedBytesMax: 128e6,
      topics: [{ name: topic, account: 'default', urgent: false }],
      outcomeTopic: `out-${setUps}`,
      deadLetterTopic: `dead-${setUps}`,
    };
    await fixture.broker.createTopics([topic, settings.outcomeTopic], { partitions, config });
    const logs: Record<string, unknown>[] = [];
    const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
    const pipeline = new MemoryPipeline();
    const start = async (changes: Partial<KafkaSettings> = {}) => {
      const onFatal = (error: Error) => log.fatal(error.message);
      const options = {
        pipeline: pipeline as unknown as Pipeline,
        settings: { ...settings, ...changes },
        log,
        onFatal,
      };
      const service = await startKafka(options);
      services.push(service);
      return { ...service, stop: () => service.stop(AbortSignal.timeout(60_000)) };
    };
    const logged = (pattern: RegExp) => logs.filter(({ msg }) => pattern.test(String(msg)));
    return { topic, settings, pipeline, log, logged, start };
  }
  return fixture;
}
