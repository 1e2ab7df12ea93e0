import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { run } from '../e2e/harness.ts';
import { startScraped } from '../e2e/scraped-service.ts';
import { control } from '../e2e/simulator-control.ts';
import { DEAD_LETTER_TOPIC, GROUP, OUTCOME_TOPIC, range, TOPIC, useBroker } from './kafka/serve-fixture.ts';
import { committed, produce, topicSize } from './kafka/topics.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const kafka = useBroker();

test('replays a range beside the live group, outcomes for a consumer that lost them, and dead letters', async () => {
  const { broker } = kafka;
  const seller = simulator.newSeller();
  const env = { ...seller.env, KAFKA_BROKERS: broker.address, KAFKA_START: 'latest', KSEF_BATCH_WINDOW: '1s' };
  const replay = async (...args: string[]) => (await run(['replay', '--json', ...args], { env })).json()[0];
  const inKsef = async () => (await control(simulator.url, 'GET', 'invoices')).map((one) => one.invoice_number).sort();
  await produce(
    broker,
    TOPIC,
    range(0, 6).map((number) => ({ value: seller.event(number), partition: 0 })),
  );
  const service = await startScraped(env);
  await expect.poll(() => committed(broker, GROUP, TOPIC)).toBe(6);

  const offsets = ['--topic', '--partition', '0', '--from-offset', '1', '--to-offset', '3'];
  expect(await replay(...offsets, '--dry-run')).toMatchObject({ inputs: { new: 3 } });
  expect(await inKsef()).toEqual([]);
  expect(await replay(...offsets)).toMatchObject({ inputs: { new: 3 }, outcomes: { accepted: 3 } });
  expect(await inKsef()).toEqual(['FV/1', 'FV/2', 'FV/3']);
  expect(await replay('--topic', TOPIC, '--since', '1h')).toMatchObject({
    inputs: { new: 3, repeat: 3 },
    outcomes: { accepted: 6 },
  });
  expect(await committed(broker, GROUP, TOPIC)).toBe(6);
  await expect.poll(() => topicSize(broker, OUTCOME_TOPIC)).toBe(9);
  expect(await replay('--outcomes', '--status', 'accepted')).toMatchObject({ done: { accepted: 6 } });
  await expect.poll(() => topicSize(broker, OUTCOME_TOPIC)).toBe(15);
  expect(await service.values()).toMatchObject({
    ksef_kafka_up: 1,
    [`ksef_kafka_lag_records{topic="${TOPIC}",partition="0"}`]: 0,
  });
  expect((await run(['doctor'], { env })).stdout).toContain(`Kafka topic ${DEAD_LETTER_TOPIC}`);
  await service.stop();

  // Two days ago this invoice was dated in the future.
  const slowClock = join(
    seller.cwd,
    seller.save('clock.cjs', 'const { now } = Date; Date.now = () => now() - 2 * 864e5;'),
  );
  const early = {
    ...env,
    KSEF_DATA_DIR: join(seller.cwd, 'early'),
    NODE_OPTIONS: `--require ${JSON.stringify(slowClock)}`,
  };
  const past = await startScraped(early);
  await produce(broker, TOPIC, [seller.event(7)]);
  await expect.poll(() => topicSize(broker, DEAD_LETTER_TOPIC)).toBe(1);
  await past.stop();
  env.KSEF_DATA_DIR = early.KSEF_DATA_DIR;
  expect(await replay('--dead-letters')).toMatchObject({ inputs: { new: 1 }, outcomes: { accepted: 1 } });
  expect((await run(['status', '--json'], { env })).json()).toMatchObject([{ unresolved: 0 }]);
  expect(await inKsef()).toHaveLength(7);
  expect((await control(simulator.url, 'GET', 'summary')).duplicates_received).toEqual({ batch: 0, online: 0 });
});
