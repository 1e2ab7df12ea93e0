import { expect, onTestFinished, test } from 'vitest';
import { startS3 } from '../../infra/servers/s3.ts';
import { installationOf } from '../e2e/archive-steps.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { startServe } from '../e2e/harness.ts';
import { control } from '../e2e/simulator-control.ts';
import { OUTCOME_TOPIC, range, TOPIC, useBroker } from './kafka/serve-fixture.ts';
import { produce, topicSize } from './kafka/topics.ts';

const COUNT = 2000;

const simulator = useSimulator(['--light']);
const kafka = useBroker();

test('after the ledger is dropped and restored from S3, replaying the whole topic sends nothing', async () => {
  const s3 = await startS3();
  onTestFinished(s3.close);
  const seller = simulator.newSeller();
  const settings = { KAFKA_BROKERS: kafka.broker.address, KSEF_BATCH_WINDOW: '1s' };
  const site = installationOf(seller, { ...(await s3.createBucket('archive')), ...settings });
  await site.reject(...range(10, 20).map((number) => seller.invoice(number)));
  await site.plant(...range(30, 20).map((number) => seller.invoice(number)));
  const records = [
    ...range(0, COUNT).map((number) => ({ key: `key-${number}`, value: seller.event(number, { urgent: number < 3 }) })),
    ...range(100, 20).map((number) => seller.event(number, { client_ref: `twin-${number}` })),
    JSON.stringify({ client_ref: 'invalid', xml: '<Faktura>' }),
  ];
  const consume = async (env: object, outcomes: number) => {
    const serve = await startServe({ env: { ...site.env, ...env } });
    await expect.poll(() => topicSize(kafka.broker, OUTCOME_TOPIC)).toBeGreaterThanOrEqual(outcomes);
    expect((await serve.stop()).status).toBe(0);
  };
  const atKsef = async () => ({
    sessions: await site.sessionsAtKsef(),
    duplicates: (await control(simulator.url, 'GET', 'summary')).duplicates_received,
  });
  await produce(kafka.broker, TOPIC, records);
  await consume({}, records.length);
  const before = await atKsef();

  site.dropLedger();
  expect(await site.report(['archive', 'restore'])).toMatchObject({ invoices: { accepted: COUNT - 20, rejected: 20 } });
  await consume({ KAFKA_GROUP_ID: 'from-the-start' }, 2 * records.length);

  expect(await atKsef()).toEqual(before);
  const told = new Map<string, string[]>();
  for (const { client_ref, id, ...outcome } of await kafka.outcomes()) {
    const lasting = JSON.stringify({ ...outcome, id: outcome.status === 'invalid' ? null : id });
    told.set(client_ref, [...(told.get(client_ref) ?? []), lasting]);
  }
  expect(told.size).toBe(records.length);
  expect([...told.values()].filter((each) => each.length !== 2 || each[0] !== each[1])).toEqual([]);
});
