import { CHUNK_INPUTS_MAX as CHUNK } from '@ksef-pipeline/engine/intake/input';
import { expect, test } from 'vitest';
import { numbered, useService } from './kafka/service-fixture.ts';
import { committed, kcat, memberCount, produce, readTopic } from './kafka/topics.ts';

const kafka = useService();

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test('records carry their key, headers, origin and account; tombstones are skipped and committed', async () => {
  const { topic, settings, pipeline, start } = await kafka.setUp();
  await kafka.broker.createTopics(['shop']);
  await produce(kafka.broker, topic, [
    { key: 'k', value: 'one', headers: { 'KSeF-Client-Ref': 'zamówienie' } },
    { key: 'k', value: null },
  ]);
  await produce(kafka.broker, 'shop', ['two']);
  await start({ topics: [...settings.topics, { name: 'shop', account: 'shop', urgent: false }] });
  await expect.poll(() => pipeline.values().sort()).toEqual(['one', 'two']);
  expect(pipeline.recorded.find(({ account }) => account === 'default')).toMatchObject({
    source: `${topic}/0/0`,
    key: btoa('k'),
    headers: { 'ksef-client-ref': 'zamówienie' },
    channel: 'kafka',
  });
  expect(pipeline.recorded.find(({ account }) => account === 'shop')?.source).toBe('shop/0/0');
  await expect.poll(() => committed(kafka.broker, settings.groupId, topic)).toBe(2);
});

test('nothing is committed past a chunk that the ledger refuses, and the chunk is tried again', async () => {
  const { topic, settings, pipeline, logged, start } = await kafka.setUp();
  await produce(kafka.broker, topic, numbered('a', 3 * CHUNK));
  pipeline.beforeRecord = async ([first]) => {
    if (first.source === `${topic}/0/${CHUNK}`) throw new Error('disk I/O error');
  };
  const service = await start();
  await expect.poll(() => logged(/stay uncommitted/).length).toBeGreaterThan(2);
  expect(pipeline.recorded).toHaveLength(2 * CHUNK);
  await expect.poll(() => service.lag()).toEqual([{ topic, partition: 0, lag: 2 * CHUNK }]);
  pipeline.beforeRecord = async () => {};
  await expect.poll(() => committed(kafka.broker, settings.groupId, topic)).toBe(3 * CHUNK);
  expect(pipeline.values().sort()).toEqual(numbered('a', 3 * CHUNK).sort());
});

test('a ledger slower than the session costs no membership, bounds what is read, and delays no urgent topic', async () => {
  const { topic, settings, pipeline, logged, start } = await kafka.setUp();
  await kafka.broker.createTopics(['tills', 'clock']);
  await produce(kafka.broker, topic, numbered('a', 10 * CHUNK));
  const ledger = gate();
  let waiting = 0;
  pipeline.beforeRecord = async (inputs) => {
    if (inputs[0].source?.startsWith('tills')) return;
    waiting += inputs.length;
    await ledger.opened;
  };
  await start({ topics: [...settings.topics, { name: 'tills', account: 'default', urgent: true }] });
  await expect.poll(() => waiting).toBe(4 * CHUNK);
  await produce(kafka.broker, 'tills', ['urgent']);
  await expect.poll(() => pipeline.recorded).toMatchObject([{ headers: { 'ksef-urgent': 'true' } }]);

  // The broker itself shows that a session's length has passed, by expelling a member that sends no heartbeat.
  const silent = kafka.broker.client.consumer({ groupId: 'silent', sessionTimeout: 4000, heartbeatInterval: 1000 });
  await silent.subscribe({ topic: 'clock', fromBeginning: true });
  await produce(kafka.broker, 'clock', ['tick']);
  await silent.run({ eachMessage: () => ledger.opened });
  await expect.poll(() => memberCount(kafka.broker, 'silent')).toBe(0);
  expect(await memberCount(kafka.broker, settings.groupId)).toBe(1);
  expect(waiting).toBe(4 * CHUNK);

  ledger.open();
  await Promise.all([
    silent.disconnect(),
    expect.poll(() => committed(kafka.broker, settings.groupId, topic)).toBe(10 * CHUNK),
  ]);
  expect(pipeline.recorded).toHaveLength(10 * CHUNK + 1);
  expect(logged(/^Reading from Kafka$/)).toHaveLength(2);
});

test('members that join and leave hand partitions over without reading a record twice', async () => {
  const { topic, settings, pipeline, start } = await kafka.setUp({ partitions: 4 });
  const first = await start();
  let isFeeding = true;
  const sent: string[] = [];
  const feeding = (async () => {
    for (let round = 0; isFeeding; round++) {
      sent.push(...numbered(`r${round}`, 20));
      await produce(kafka.broker, topic, sent.slice(-20));
    }
  })();
  await expect.poll(() => pipeline.recorded.length).toBeGreaterThan(0);
  await start();
  await expect.poll(() => memberCount(kafka.broker, settings.groupId)).toBe(2);
  await first.stop();
  await expect.poll(() => memberCount(kafka.broker, settings.groupId)).toBe(1);
  isFeeding = false;
  await feeding;
  await expect.poll(() => committed(kafka.broker, settings.groupId, topic)).toBe(sent.length);
  expect(pipeline.values().sort()).toEqual(sent.sort());
});

test('a stop waits for the chunks under way and commits them', async () => {
  const { topic, settings, pipeline, start } = await kafka.setUp();
  await produce(kafka.broker, topic, numbered('a', 10 * CHUNK));
  const ledger = gate();
  let calls = 0;
  pipeline.beforeRecord = () => {
    calls++;
    return ledger.opened;
  };
  const service = await start();
  await expect.poll(() => calls).toBe(4);
  const stopped = service.stop();
  ledger.open();
  await stopped;
  expect(pipeline.recorded).toHaveLength(4 * CHUNK);
  expect(await committed(kafka.broker, settings.groupId, topic)).toBe(4 * CHUNK);
  expect(await memberCount(kafka.broker, settings.groupId)).toBe(0);
});

test('intake pauses while storage is short, and says so when retention overtakes it', async () => {
  const { topic, pipeline, logged, start } = await kafka.setUp();
  pipeline.shortage = 'the disk has 10 MB left';
  await produce(kafka.broker, topic, ['read']);
  await start();
  await expect.poll(() => logged(/paused: the disk has 10 MB left/)).toHaveLength(1);
  await produce(kafka.broker, topic, ['lost-1', 'lost-2', 'kept']);
  const partitions = [{ partition: 0, offset: '3' }];
  await kafka.broker.withAdmin(async (admin) => {
    // This loads the metadata, without which kafkajs cannot delete.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions });
  });
  expect(pipeline.recorded).toEqual([]);
  pipeline.shortage = undefined;
  await expect.poll(() => pipeline.values()).toEqual(['read', 'kept']);
  expect(logged(/deleted offsets 1 to 2 of .* NOT sent/)).toMatchObject([{ level: 50, code: 'offset_out_of_range' }]);
});

test('`latest` holds across a restart, for a new partition, and when the offset is past the end', async () => {
  const { topic, settings, pipeline, logged, start } = await kafka.setUp();
  await produce(kafka.broker, topic, ['history']);
  const first = await start({ start: 'latest' });
  await expect.poll(() => logged(/^Reading from Kafka$/)).toHaveLength(1);
  await first.stop();

  await kafka.broker.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] }));
  await kcat(kafka.broker, ['-P', '-t', topic, '-p', '0'], 'while stopped\n');
  await kcat(kafka.broker, ['-P', '-t', topic, '-p', '1'], 'in a new partition\n');
  const second = await start({ start: 'latest' });
  await expect.poll(() => pipeline.values().sort()).toEqual(['in a new partition', 'while stopped']);
  await second.stop();

  const partitions = [{ partition: 0, offset: '99' }];
  await kafka.broker.withAdmin((admin) => admin.setOffsets({ groupId: settings.groupId, topic, partitions }));
  await start({ start: 'latest' });
  await expect.poll(() => pipeline.values().slice(2)).toEqual(['while stopped']);
  expect(logged(/Offset 99 is past the end/)).toMatchObject([{ level: 50, resumed_at: 1 }]);
});

test('a start time leaves out older records', async () => {
  const { topic, pipeline, start } = await kafka.setUp({ partitions: 2 });
  const startMs = Date.now() - 60_000;
  await produce(kafka.broker, topic, [
    { partition: 0, value: 'old', timestamp: String(startMs - 1) },
    { partition: 0, value: 'new', timestamp: String(startMs) },
    { partition: 1, value: 'only old', timestamp: String(startMs - 1) },
  ]);
  const service = await start({ start: startMs });
  await expect.poll(async () => (await service.lag()).map(({ lag }) => lag)).toEqual([0, 0]);
  expect(pipeline.values()).toEqual(['new']);
});

test('a missing topic holds up no other, and is read whole once it exists', async () => {
  const { topic, settings, pipeline, logged, start } = await kafka.setUp();
  await start({ start: 'latest', topics: [{ name: 'late', account: 'default', urgent: false }, ...settings.topics] });
  await expect.poll(() => logged(/^Reading from Kafka$/)).toHaveLength(1);
  await produce(kafka.broker, topic, ['early']);
  await expect.poll(() => pipeline.values()).toEqual(['early']);
  expect(logged(/topic late does not exist/)).toHaveLength(1);
  await kafka.broker.createTopics(['late']);
  await produce(kafka.broker, 'late', ['late']);
  await expect.poll(() => pipeline.values()).toEqual(['early', 'late']);
});

test.each(['gzip', 'snappy', 'lz4', 'zstd'])(
  'a %s batch past the cap is refused, and the partition goes on',
  async (codec) => {
    const { topic, pipeline, logged, start } = await kafka.setUp();
    const options = ['-P', '-t', topic, '-z', codec, '-X', 'message.max.bytes=9000000'];
    await kcat(kafka.broker, options, `${'x'.repeat(3e6)}\n`);
    await kcat(kafka.broker, options, `${'y'.repeat(1e6)}\n`);
    await start({ inflatedBytesMax: 2e6 });
    await expect.poll(() => pipeline.recorded.length).toBe(2);
    expect(pipeline.recorded[0]).toMatchObject({ source: `${topic}/0/0..0`, oversizeBytes: expect.any(Number) });
    expect(pipeline.values()[1] === 'y'.repeat(1e6)).toBe(true);
    expect(logged(/KAFKA_MAX_INFLATED_SIZE/)).toHaveLength(1);
  },
);

test('intake and outcomes go on after the broker is killed and restarted', async () => {
  const { topic, settings, pipeline, logged, start } = await kafka.setUp({ partitions: 2 });
  const service = await start();
  await produce(kafka.broker, topic, numbered('before', 10));
  await expect.poll(async () => (await readTopic(kafka.broker, settings.outcomeTopic)).length).toBe(10);
  await kafka.broker.stop('SIGKILL');
  await pipeline.record([{ value: Buffer.from('by HTTP'), format: 'any', source: null }], {
    account: 'a',
    channel: 'http',
  });
  await expect(service.lag()).rejects.toThrow(/Cannot read the consumer group's lag/);
  await expect.poll(() => logged(/Cannot read in-\d+ from Kafka/).length).toBeGreaterThan(0);
  await kafka.broker.start();
  await produce(kafka.broker, topic, numbered('after', 10));
  await expect.poll(() => new Set(pipeline.values()).size).toBe(21);
  const ids = async () => new Set((await readTopic(kafka.broker, settings.outcomeTopic)).map(({ key }) => key)).size;
  await expect.poll(ids).toBe(pipeline.recorded.length);
});
