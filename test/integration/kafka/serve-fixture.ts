import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import { afterAll, beforeAll, vi } from 'vitest';
import { type KafkaBroker, startBroker } from '../../../infra/servers/kafka/broker.ts';
import { committed, readTopic } from './topics.ts';

export const TOPIC = 'invoices.issued';
export const OUTCOME_TOPIC = 'invoices.outcomes';
export const DEAD_LETTER_TOPIC = 'invoices.dead-letters';
export const GROUP = 'ksef-pipeline-simulator';

export const range = (first: number, count: number) => Array.from({ length: count }, (_, at) => first + at);

/** One broker for the calling file, with the topics that `serve` uses by default. */
export function useBroker() {
  const fixture = {
    broker: undefined as unknown as KafkaBroker,
    outcomes: async (topic = OUTCOME_TOPIC): Promise<Outcome[]> =>
      (await readTopic(fixture.broker, topic)).map(({ value }) => JSON.parse(value)),
  };
  beforeAll(async () => {
    fixture.broker = await startBroker();
    await fixture.broker.createTopics([TOPIC, OUTCOME_TOPIC, DEAD_LETTER_TOPIC], { partitions: 4 });
    // The broker sets its group coordinator up at the first question, and refuses questions meanwhile.
    await vi.waitFor(() => committed(fixture.broker, GROUP, TOPIC), 60_000);
  });
  afterAll(() => fixture.broker?.close());
  return fixture;
}
