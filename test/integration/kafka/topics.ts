import kafkajs, { type CompressionTypes, type Message } from 'kafkajs';
import type { KafkaBroker } from '../../../infra/servers/kafka/broker.ts';
import { runTool } from '../../../infra/servers/tool.ts';

const MESSAGES_PER_REQUEST = 100;

export interface Seen {
  partition: number;
  offset: number;
  key: string | null;
  value: string;
  headers: Record<string, string>;
}

export async function produce(
  broker: KafkaBroker,
  topic: string,
  items: (string | Message)[],
  compression?: CompressionTypes,
): Promise<void> {
  const producer = broker.client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  const messages = items.map((item) => (typeof item === 'string' ? { value: item } : item));
  for (let at = 0; at < messages.length; at += MESSAGES_PER_REQUEST) {
    await producer.send({ topic, compression, messages: messages.slice(at, at + MESSAGES_PER_REQUEST) });
  }
  await producer.disconnect();
}

export function kcat(broker: KafkaBroker, args: string[], input?: string): Promise<string> {
  return runTool('kcat', 'kcat', ['-q', '-b', broker.address, ...args], input);
}

/** All that a topic holds, as a client that we did not write reads it. */
export async function readTopic(broker: KafkaBroker, topic: string): Promise<Seen[]> {
  const lines = await kcat(broker, ['-C', '-t', topic, '-e', '-J', '-X', 'fetch.wait.max.ms=10']);
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const { partition, offset, key, payload, headers = [] } = JSON.parse(line);
      const pairs = headers.flatMap((name: string, at: number) => (at % 2 ? [] : [[name, headers[at + 1]]]));
      return { partition, offset, key, value: payload, headers: Object.fromEntries(pairs) };
    });
}

/** The sum over a topic's partitions of their end offsets. */
export async function topicSize(broker: KafkaBroker, topic: string): Promise<number> {
  const partitions = await broker.withAdmin((admin) => admin.fetchTopicOffsets(topic));
  return partitions.reduce((sum, { high }) => sum + Number(high), 0);
}

/** The sum over a topic's partitions of the group's committed offsets. */
export async function committed(broker: KafkaBroker, groupId: string, topic: string): Promise<number> {
  const [found] = await broker.withAdmin((admin) => admin.fetchOffsets({ groupId, topics: [topic] }));
  return found.partitions.reduce((sum, { offset }) => sum + Math.max(0, Number(offset)), 0);
}

export async function memberCount(broker: KafkaBroker, groupId: string): Promise<number | undefined> {
  const { groups } = await broker.withAdmin((admin) => admin.describeGroups([groupId]));
  return ['Stable', 'Empty'].includes(groups[0].state) ? groups[0].members.length : undefined;
}
