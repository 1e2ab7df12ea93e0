import { expect, test } from 'vitest';
import { startCluster } from '../../infra/servers/kafka/cluster.ts';
import { numbered, useService } from './kafka/service-fixture.ts';
import { kcat, readTopic } from './kafka/topics.ts';

const kafka = useService(() => startCluster(2));

test('partitions on two brokers are read and written, through the death of a leader', async () => {
  const { pipeline, start } = await kafka.setUp();
  const replicaAssignment = [
    { partition: 0, replicas: [1, 2] },
    { partition: 1, replicas: [2, 1] },
  ];
  const topics = ['spread-in', 'spread-out'].map((topic) => ({ topic, replicaAssignment }));
  await kafka.broker.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
  await start({ topics: [{ name: 'spread-in', account: 'default', urgent: false }], outcomeTopic: 'spread-out' });
  const sent: string[] = [];
  const sendAndSee = async (round: string) => {
    for (const partition of ['0', '1']) {
      sent.push(...numbered(`${round}-${partition}`, 50));
      await kcat(kafka.broker, ['-P', '-t', 'spread-in', '-p', partition], `${sent.slice(-50).join('\n')}\n`);
    }
    await expect.poll(() => new Set(pipeline.values())).toEqual(new Set(sent));
    const unpublished = async () =>
      pipeline.recorded.length - new Set((await readTopic(kafka.broker, 'spread-out')).map(({ key }) => key)).size;
    await expect.poll(unpublished).toBe(0);
  };
  await sendAndSee('before');
  await kafka.brokers[1].stop('SIGKILL');
  await sendAndSee('after');
});
