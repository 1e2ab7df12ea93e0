import { counted } from '@ksef-pipeline/engine/words';
import kafkajs, { type Admin, type Cluster } from 'kafkajs';
import type { Logger } from 'pino';
import { type Connection, withConnection } from './client/connection.ts';
import { coordinatorOf } from './client/coordinator.ts';
import { partitionsOf } from './client/offsets.ts';
import { explain, isBrokerError } from './client/trouble.ts';
import { consumerGroups, type KafkaSettings } from './settings.ts';

/** An invoice of KSeF's largest size without an attachment, in base64 inside an event. */
const LARGEST_EVENT_BYTES = 1_400_000;
const RETENTION_MIN_MS = 3 * 86_400_000;

export interface Finding {
  /** `brokers`, `group ID` or `topic NAME`. */
  subject: string;
  level: 'ok' | 'warning' | 'failure';
  message: string;
  remedy?: string;
}

type Verdict = Omit<Finding, 'subject'>;

interface TopicFacts {
  partitions: number;
  /** Empty without the DescribeConfigs permission. */
  config: Record<string, string>;
}

/** Checks the login, the groups and each topic. It changes nothing on the broker and never rejects. */
export async function checkTopics(settings: KafkaSettings, log: Logger): Promise<Finding[]> {
  try {
    return await withConnection(settings, log, (connection) => checkAll(connection, settings));
  } catch (error) {
    return [{ subject: 'brokers', ...failure(error) }];
  }
}

async function checkAll({ kafka, cluster }: Connection, settings: KafkaSettings): Promise<Finding[]> {
  const admin = kafka.admin();
  await admin.connect();
  const findings: Finding[] = [{ subject: 'brokers', level: 'ok', message: `reached ${settings.brokers.join(', ')}` }];
  const checkTopic = async (topic: string, judge: (facts: TopicFacts) => Verdict[], isNeeded = true) => {
    try {
      const partitions = (await partitionsOf(cluster, topic)).length;
      const config = partitions > 0 ? await configOf(admin, topic) : {};
      const verdicts = partitions > 0 ? judge({ partitions, config }) : [missing(isNeeded)];
      for (const verdict of verdicts.length > 0 ? verdicts : [sound({ partitions, config })]) {
        findings.push({ subject: `topic ${topic}`, ...verdict });
      }
      return Number(config['max.message.bytes'] ?? 0);
    } catch (error) {
      findings.push({ subject: `topic ${topic}`, ...failure(error), level: isNeeded ? 'failure' : 'warning' });
      return 0;
    }
  };
  let inputBytesMax = 0;
  for (const { name } of settings.topics) inputBytesMax = Math.max(inputBytesMax, await checkTopic(name, judgeInput));
  await checkTopic(settings.outcomeTopic, () => []);
  await checkTopic(settings.deadLetterTopic, (facts) => judgeDeadLetters(facts, inputBytesMax));
  for (const topic of [settings.downloadTopic, settings.eventTopic]) {
    if (topic) await checkTopic(topic, () => [], false);
  }
  for (const { id } of consumerGroups(settings)) {
    findings.push({ subject: `group ${id}`, ...(await judgeGroup(admin, cluster, id).catch(failure)) });
  }
  return findings;
}

async function configOf(admin: Admin, name: string): Promise<Record<string, string>> {
  const configNames = ['max.message.bytes', 'retention.ms', 'cleanup.policy'];
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames }];
  try {
    const answer = await admin.describeConfigs({ resources, includeSynonyms: false });
    const entries = answer.resources.flatMap((resource) => resource.configEntries);
    return Object.fromEntries(entries.map((entry) => [entry.configName, entry.configValue]));
  } catch (error) {
    if (isBrokerError(error, 'TOPIC_AUTHORIZATION_FAILED')) return {};
    throw error;
  }
}

async function judgeGroup(admin: Admin, cluster: Cluster, id: string): Promise<Verdict> {
  await cluster.refreshMetadata();
  await coordinatorOf(cluster, id);
  const [group] = (await admin.describeGroups([id])).groups;
  return { level: 'ok', message: `${group?.members.length ?? 0} members` };
}

function judgeInput({ config }: TopicFacts): Verdict[] {
  const verdicts: Verdict[] = [];
  const bytesMax = Number(config['max.message.bytes']);
  if (bytesMax < LARGEST_EVENT_BYTES) {
    verdicts.push({
      level: 'warning',
      message: `takes messages of up to ${bytesMax} bytes, too few for the largest invoices unless compressed`,
      remedy: 'Have producers compress, send large invoices as xml_s3, or raise max.message.bytes.',
    });
  }
  const retentionMs = Number(config['retention.ms']);
  if (retentionMs >= 0 && retentionMs < RETENTION_MIN_MS) {
    verdicts.push({
      level: 'warning',
      message: `deletes records after ${retentionMs} ms, so a stop over a weekend would lose invoices`,
      remedy: 'Raise retention.ms to a week or more.',
    });
  }
  if (config['cleanup.policy']?.includes('compact')) {
    verdicts.push({
      level: 'warning',
      message: 'is compacted, so an unread invoice is dropped when a later one has the same key',
      remedy: 'Set cleanup.policy to delete, or give each invoice its own key.',
    });
  }
  return verdicts;
}

function judgeDeadLetters({ config }: TopicFacts, inputBytesMax: number): Verdict[] {
  const bytesMax = Number(config['max.message.bytes']);
  if (!(bytesMax < inputBytesMax)) return [];
  const message = `takes messages of up to ${bytesMax} bytes, so larger dead letters will come without their value`;
  return [
    { level: 'warning', message, remedy: `Raise max.message.bytes to ${inputBytesMax}, as on the input topics.` },
  ];
}

function sound({ partitions, config }: TopicFacts): Verdict {
  const bytesMax = config['max.message.bytes'];
  const size = bytesMax ? `messages of up to ${bytesMax} bytes` : 'message size unknown without DescribeConfigs';
  return { level: 'ok', message: `${counted(partitions, 'partition')}, ${size}` };
}

function missing(isNeeded: boolean): Verdict {
  const remedy = isNeeded ? 'Create it, or check its name.' : 'Create it before anything is due to be written there.';
  return { level: isNeeded ? 'failure' : 'warning', message: 'does not exist', remedy };
}

function failure(error: unknown): Verdict {
  const { cause, remedy } = explain(error);
  return { level: 'failure', message: cause, remedy };
}
