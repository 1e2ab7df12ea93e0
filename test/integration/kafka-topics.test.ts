import { randomBytes } from 'node:crypto';
import { checkTopics } from '@ksef-pipeline/kafka/check-topics';
import { type Range, type ReplayChunk, readDeadLetters, readRange } from '@ksef-pipeline/kafka/replay';
import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { numbered, useService } from './kafka/service-fixture.ts';
import { committed, produce, readTopic, topicSize } from './kafka/topics.ts';

const kafka = useService();

async function replayed(chunks: AsyncIterable<ReplayChunk>) {
  const all = [];
  for await (const { account, inputs } of chunks) {
    all.push(...inputs.map((input) => ({ ...input, account, value: Buffer.from(input.value).toString() })));
  }
  return all;
}

test('a missing or small dead-letter topic delays only itself, and its letters replay as they came', async () => {
  const { topic, settings, pipeline, log, start } = await kafka.setUp();
  const large = `bad ${randomBytes(50_000).toString('hex')}`;
  await produce(kafka.broker, topic, [
    { key: 'k', value: 'bad one', headers: { trace: 't' } },
    large,
    'good',
    'bad two',
  ]);
  await start();
  await pipeline.record([{ value: Buffer.from('bad'), format: 'any', source: null }], {
    account: 'a',
    channel: 'http',
  });
  await expect.poll(() => topicSize(kafka.broker, settings.outcomeTopic)).toBe(5);
  await expect.poll(() => pipeline.deliveryErrors[0]).toMatch(/topic dead-\d+: .* Create the topic/);
  const outcomes = await readTopic(kafka.broker, settings.outcomeTopic);
  expect(
    outcomes
      .map(({ key, value }) => (key === JSON.parse(value).id ? 'id' : key))
      .sort()
      .join(),
  ).toBe('id,id,id,id,k');

  await kafka.broker.createTopics([settings.deadLetterTopic], { config: { 'max.message.bytes': 5000 } });
  await expect.poll(() => topicSize(kafka.broker, settings.deadLetterTopic)).toBe(3);
  const reason = { 'ksef-error-code': 'bad_event', 'ksef-error-message': 'Zły rekord.', 'ksef-account': 'default' };
  expect(await readTopic(kafka.broker, settings.deadLetterTopic)).toMatchObject([
    { key: 'k', value: 'bad one', headers: { ...reason, trace: 't', 'ksef-origin': `${topic}/0/0` } },
    { value: '', headers: { ...reason, 'ksef-origin': `${topic}/0/1`, 'ksef-value-omitted': 'true' } },
    { value: 'bad two' },
  ]);

  const common = { account: 'default', format: 'any', headers: {} };
  expect(await replayed(readDeadLetters({}, { settings, log, pipeline }))).toEqual([
    { ...common, value: 'bad one', source: `${topic}/0/0`, key: btoa('k'), headers: { trace: 't' } },
    { ...common, value: large, source: `${topic}/0/1` },
    { ...common, value: 'bad two', source: `${topic}/0/3` },
  ]);
});

test('outcomes fit a topic with a small message limit, even one whose key does not', async () => {
  const { topic, settings, start } = await kafka.setUp();
  await kafka.broker.createTopics(['small'], { config: { 'max.message.bytes': 5000 } });
  await produce(kafka.broker, topic, [{ key: 'k'.repeat(10_000), value: 'keyed' }, ...numbered('a', 499)]);
  await start({ ...settings, outcomeTopic: 'small' });
  await expect.poll(() => topicSize(kafka.broker, 'small')).toBe(500);
  const keys = (await readTopic(kafka.broker, 'small')).map(({ key }) => key);
  expect(keys).toEqual(Array.from({ length: 500 }, (_, id) => String(id)));
});

test('downloads and account events go to their topics', async () => {
  const { pipeline, start } = await kafka.setUp();
  await kafka.broker.createTopics(['downloads', 'events']);
  await start({ downloadTopic: 'downloads', eventTopic: 'events' });
  pipeline.announce('invoice.downloaded', null, [{ ksef_number: 'A' }, { ksef_number: 'B' }]);
  pipeline.announce('account.spend_threshold', 'shop', [{ used: 80 }]);
  await expect
    .poll(() => readTopic(kafka.broker, 'downloads'))
    .toMatchObject([
      { key: 'A', value: '{"ksef_number":"A"}' },
      { key: 'B', value: '{"ksef_number":"B"}' },
    ]);
  const event = { type: 'account.spend_threshold', account: 'shop', timestamp: new Date(0), data: { used: 80 } };
  await expect
    .poll(() => readTopic(kafka.broker, 'events'))
    .toMatchObject([{ key: 'shop', value: JSON.stringify(event) }]);
});

test('a range of offsets or times is read without touching a group', async () => {
  const { topic, settings, log } = await kafka.setUp({ partitions: 2 });
  const firstMs = Date.now() - 60_000;
  const messages = numbered('a', 10).map((value, at) => ({ value, partition: at % 2, timestamp: `${firstMs + at}` }));
  await produce(kafka.broker, topic, messages, kafkajs.CompressionTypes.GZIP);
  const read = async (range: Range) =>
    (await replayed(readRange(topic, range, { settings, log }))).map(({ value }) => value).sort();
  const groups = () => kafka.broker.withAdmin((admin) => admin.listGroups());
  const groupsBefore = await groups();

  expect(await read({})).toEqual(numbered('a', 10));
  expect(await read({ partitions: [1], from: { offset: 1 }, to: { offset: 2 } })).toEqual(['a-3', 'a-5']);
  expect(await read({ from: { timeMs: firstMs + 4 }, to: { timeMs: firstMs + 7 } })).toEqual(['a-4', 'a-5', 'a-6']);
  expect(await read({ from: { offset: 50 } })).toEqual([]);
  await expect(read({ partitions: [7] })).rejects.toThrow('has no partition 7');
  expect(await groups()).toEqual(groupsBefore);
  expect(await committed(kafka.broker, settings.groupId, topic)).toBe(0);
});

test('a range ends before an open transaction, and leaves out an aborted one', async () => {
  const { topic, settings, log } = await kafka.setUp();
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  const producer = kafka.broker.client.producer({ transactionalId: 'open', createPartitioner });
  await producer.connect();
  await produce(kafka.broker, topic, ['before']);
  const transaction = await producer.transaction();
  await transaction.send({ topic, messages: [{ value: 'rolled back' }] });
  await produce(kafka.broker, topic, ['after']);
  const read = async () => (await replayed(readRange(topic, {}, { settings, log }))).map(({ value }) => value);
  expect(await read()).toEqual(['before']);
  await transaction.abort();
  await producer.disconnect();
  await expect.poll(read).toEqual(['before', 'after']);
});

test('the topic check names each fault with its remedy', async () => {
  const config = { 'retention.ms': 3_600_000, 'cleanup.policy': 'compact', 'max.message.bytes': 4_000_000 };
  const { topic, settings, log } = await kafka.setUp({ config });
  await kafka.broker.createTopics([settings.deadLetterTopic]);
  const topics = [...settings.topics, { name: 'absent', account: 'default', urgent: false }];
  const findings = await checkTopics({ ...settings, topics }, log);
  expect(findings.map(({ subject, level, message, remedy }) => `${level} ${subject}: ${message}. ${remedy}`)).toEqual(
    [
      '^ok brokers',
      `^warning topic ${topic}: .* Raise retention.ms`,
      `^warning topic ${topic}: is compacted`,
      '^failure topic absent: does not exist. Create it',
      `^ok topic ${settings.outcomeTopic}: 1 partition, messages of up to 4000000 bytes`,
      `^warning topic ${settings.deadLetterTopic}: .* Raise max.message.bytes to 4000000`,
      `^ok group ${settings.groupId}`,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  await kafka.broker.stop('SIGKILL');
  expect(await checkTopics(settings, log)).toMatchObject([
    { level: 'failure', remedy: expect.stringMatching(/KAFKA_BROKERS/) },
  ]);
});
