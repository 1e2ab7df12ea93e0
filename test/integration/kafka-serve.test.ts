import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { runJava } from '../../infra/servers/kafka/jars.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { startServe } from '../e2e/harness.ts';
import { control } from '../e2e/simulator-control.ts';
import { audit, hashesOf, NO_FINDINGS } from './kafka/audit.ts';
import { DEAD_LETTER_TOPIC, GROUP, OUTCOME_TOPIC, range, TOPIC, useBroker } from './kafka/serve-fixture.ts';
import { committed, kcat, memberCount, produce, readTopic, topicSize } from './kafka/topics.ts';

const TRANSACTIONS = fileURLToPath(new URL('kafka/InterleavedTransactions.java', import.meta.url));
const EXAMPLE = fileURLToPath(new URL('../../examples/java/SendInvoices.java', import.meta.url));

const simulator = useSimulator(['--light']);
const kafka = useBroker();

test('25,000 invoices from three clients give exactly the committed ones, while a consumer joins and leaves', async () => {
  const { broker } = kafka;
  const seller = simulator.newSeller();
  const env = { ...seller.env, KAFKA_BROKERS: broker.address, KSEF_BATCH_WINDOW: '3s' };
  const events = (numbers: number[]) => numbers.map((number) => seller.event(number));
  const first = await startServe({ env });
  await produce(broker, TOPIC, events(range(0, 2500)));
  await produce(broker, TOPIC, events(range(2500, 2500)), kafkajs.CompressionTypes.GZIP);

  const joining = startServe({ env });
  for (const [turn, codec] of ['gzip', 'snappy', 'lz4', 'zstd'].entries()) {
    await kcat(broker, ['-P', '-t', TOPIC, '-z', codec], events(range(5000 + turn * 2500, 2500)).join(''));
  }
  const second = await joining;
  await second.output(/"partitions":\{"invoices.issued":\[\d,\d\]\}/);

  const byJava = range(15_000, 10_000);
  const sizeBefore = await topicSize(broker, TOPIC);
  const java = runJava([TRANSACTIONS, broker.address, TOPIC, '60'], events(byJava).join(''));
  await Promise.race([java, expect.poll(() => committed(broker, GROUP, TOPIC)).toBeGreaterThan(sizeBefore + 2000)]);
  expect((await first.stop()).status).toBe(0);
  const verdicts = (await java).trim().split('\n');
  const kept = verdicts
    .filter((line) => line.startsWith('committed'))
    .map((line) => byJava[Number(line.split(' ')[1])]);
  expect(verdicts).toHaveLength(byJava.length);
  expect(byJava.length - kept.length).toBeGreaterThan(1000);

  const produced = hashesOf(seller, [...range(0, 15_000), ...kept]);
  await expect.poll(() => topicSize(broker, OUTCOME_TOPIC)).toBeGreaterThanOrEqual(produced.size);
  await expect.poll(async () => (await topicSize(broker, TOPIC)) - (await committed(broker, GROUP, TOPIC))).toBe(0);
  expect((await second.stop()).status).toBe(0);
  const outcomes = await kafka.outcomes();
  expect(await audit(simulator.url, produced, outcomes)).toEqual(NO_FINDINGS);
  expect(outcomes).toHaveLength(produced.size);
  expect(await topicSize(broker, DEAD_LETTER_TOPIC)).toBe(0);
  expect(await memberCount(broker, GROUP)).toBe(0);
  expect(Object.values((await control(simulator.url, 'GET', 'summary')).throttled).filter(Boolean)).toEqual([]);
});

test('every shape of record, the Java example and an urgent topic; invalid records become dead letters', async () => {
  const { broker } = kafka;
  const seller = simulator.newSeller();
  const topics = {
    KAFKA_TOPIC: 'in',
    KAFKA_URGENT_TOPIC: 'tills',
    KAFKA_OUTCOME_TOPIC: 'out',
    KAFKA_DEAD_LETTER_TOPIC: 'dead',
  };
  await broker.createTopics(Object.values(topics));
  const event = (number: number) => JSON.parse(seller.event(number));
  const unparsable = seller.invoice(7).slice(0, -30);
  await produce(broker, 'in', [
    { key: 'avro', value: Buffer.from('\0\0\0\0\x07\x02x', 'latin1') },
    { key: 'bare', value: seller.invoice(1), headers: { 'ksef-client-ref': 'order-1' } },
    { key: 'tombstone', value: null },
    {
      key: 'cloud',
      value: JSON.stringify({ specversion: '1.0', id: '2', source: 'erp', type: 'issued', data: event(2) }),
    },
    { key: 'broken', value: unparsable, headers: { trace: 't' } },
    { key: 'connect', value: JSON.stringify({ schema: { type: 'struct' }, payload: event(3) }) },
    { key: 'quoted', value: JSON.stringify(seller.event(4)) },
  ]);
  await runJava([EXAMPLE, broker.address, 'in', join(seller.cwd, seller.save('order-5.xml', seller.invoice(5)))]);
  await produce(broker, 'tills', [{ key: 'till', value: seller.event(6) }]);
  const env = { ...seller.env, ...topics, KAFKA_BROKERS: broker.address, KAFKA_GROUP_ID: 'shapes' };
  const serve = await startServe({ env: { ...env, KSEF_BATCH_WINDOW: '1s' } });

  const byKey = async () =>
    Object.fromEntries((await readTopic(broker, 'out')).map(({ key, value }) => [key, JSON.parse(value)]));
  const accepted = (number: number, lane = 'batch') =>
    expect.objectContaining({ status: 'accepted', client_ref: `order-${number}`, lane });
  await expect.poll(byKey).toEqual({
    avro: expect.objectContaining({ status: 'invalid', source: 'in/0/0' }),
    broken: expect.objectContaining({ status: 'invalid', source: 'in/0/4' }),
    bare: accepted(1),
    cloud: accepted(2),
    connect: accepted(3),
    quoted: accepted(4),
    'order-5': accepted(5),
    till: accepted(6, 'online'),
  });
  await serve.stop();
  expect(await readTopic(broker, 'dead')).toMatchObject([
    { key: 'avro', headers: { 'ksef-error-code': 'bad_event', 'ksef-error-message': expect.stringContaining('Avro') } },
    {
      key: 'broken',
      value: unparsable,
      headers: { 'ksef-error-code': 'not_xml', 'ksef-origin': 'in/0/4', trace: 't' },
    },
  ]);
});

test('SIGTERM ends serve while the broker is away, and the outcomes follow after both restart', async () => {
  const { broker } = kafka;
  const seller = simulator.newSeller();
  const topics = { KAFKA_TOPIC: 'away-in', KAFKA_OUTCOME_TOPIC: 'away-out' };
  await broker.createTopics(Object.values(topics));
  await produce(broker, 'away-in', [seller.event(1)]);
  const env = {
    ...seller.env,
    ...topics,
    KAFKA_BROKERS: broker.address,
    KAFKA_GROUP_ID: 'away',
    KAFKA_SESSION_TIMEOUT: '2s',
  };
  const acceptedCount = async () => (await control(simulator.url, 'GET', 'summary')).accepted;
  const acceptedBefore = await acceptedCount();
  const holding = await startServe({ env: { ...env, KSEF_BATCH_WINDOW: '1h' } });
  await expect.poll(() => committed(broker, 'away', 'away-in')).toBe(1);
  await broker.stop();
  expect((await holding.stop()).status).toBe(0);

  const sending = await startServe({ env: { ...env, KSEF_BATCH_WINDOW: '1ms', KSEF_DRAIN_DEADLINE: '2s' } });
  await expect.poll(acceptedCount).toBe(acceptedBefore + 1);
  await sending.output(/Cannot write to the Kafka topic away-out/);
  const { status, stderr } = await sending.stop();
  expect(status).toBe(0);
  expect(stderr).toContain('"msg":"stopped"');

  await startServe({ env });
  await broker.start();
  await expect.poll(() => kafka.outcomes('away-out')).toMatchObject([{ status: 'accepted', client_ref: 'order-1' }]);
});
