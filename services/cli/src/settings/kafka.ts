import { DEFAULT_ACCOUNT } from '@ksef-pipeline/engine/intake/input';
import { z } from 'zod';
import { section, setting } from './declare.ts';
import { kafkaSaslSettings, kafkaTlsSettings } from './kafka-security.ts';
import { durationMs, flag, sizeBytes, textList } from './values.ts';

const topicName = z.string().regex(/^[\w.-]{1,249}$/, 'must be a topic name: letters, digits, ".", "_" and "-"');

const brokers = textList.refine(
  (items) => items.length > 0 && items.every((item) => /^[\w.-]+:\d{1,5}$/.test(item)),
  'must be a list of host:port, with no scheme',
);

const start = z.string().transform((text, check) => {
  const word = text.toLowerCase();
  if (word === 'earliest' || word === 'latest') return word;
  const timeMs = z.iso.datetime({ offset: true }).safeParse(text).success ? Date.parse(text) : Number.NaN;
  if (timeMs >= 0 && timeMs <= Date.now()) return timeMs;
  check.addIssue(`must be earliest, latest or a past time such as 2026-04-01T00:00:00+02:00, not "${text}"`);
  return z.NEVER;
});

const listedTopic = z.object({
  name: setting(topicName, { about: 'One more input topic.', defaultNote: 'required' }),
  account: setting(z.string().prefault(DEFAULT_ACCOUNT), { about: 'The account that it belongs to.' }),
  urgent: setting(flag.prefault('false'), { about: 'Makes it an urgent topic.' }),
});

const declared = z.object({
  brokers: setting(brokers.optional(), { env: 'KAFKA_BROKERS', about: 'A list of `host:port`. Turns Kafka on.' }),
  topic: setting(textList.pipe(z.array(topicName)).optional(), {
    env: 'KAFKA_TOPIC',
    about: 'The topic of invoices, or a list of them.',
    defaultNote: '`invoices.issued`, unless the file lists topics',
  }),
  urgentTopic: setting(topicName.optional(), {
    env: 'KAFKA_URGENT_TOPIC',
    about: 'A topic of urgent invoices, read by its own consumer group so that they never queue behind bulk records.',
  }),
  account: setting(z.string().prefault(DEFAULT_ACCOUNT), {
    env: 'KAFKA_ACCOUNT',
    about: 'The account that those topics belong to.',
  }),
  topics: z.array(listedTopic).prefault([]),
  outcomeTopic: setting(topicName.prefault('invoices.outcomes'), {
    env: 'KAFKA_OUTCOME_TOPIC',
    about: 'Takes the outcome of every invoice, whichever way it came in.',
  }),
  deadLetterTopic: setting(topicName.prefault('invoices.dead-letters'), {
    env: 'KAFKA_DEAD_LETTER_TOPIC',
    about: 'Takes each invalid record, with its reason and origin.',
  }),
  downloadTopic: setting(topicName.prefault('invoices.downloaded'), {
    env: 'KAFKA_DOWNLOAD_TOPIC',
    about: 'Announces each invoice that `sync` downloads.',
  }),
  eventTopic: setting(topicName.optional(), {
    env: 'KAFKA_EVENT_TOPIC',
    about: 'Takes account events, such as `account.spend_threshold`.',
  }),
  groupId: setting(z.string().optional(), {
    env: 'KAFKA_GROUP_ID',
    about: 'The consumer group. Urgent topics use this name with `-urgent` after it.',
    defaultNote: '`ksef-pipeline-` and the environment',
  }),
  start: setting(start.optional(), {
    env: 'KAFKA_START',
    about: 'Where a new consumer group begins: `earliest`, `latest`, or a time such as `2026-04-01T00:00:00+02:00`.',
    defaultNote: '`earliest`; required in production',
  }),
  sessionTimeout: setting(durationMs.refine((ms) => ms >= 1000, 'must be 1s or more').prefault('10s'), {
    env: 'KAFKA_SESSION_TIMEOUT',
    about: "How long a dead node's partitions wait for another reader.",
  }),
  maxInflatedSize: setting(
    sizeBytes.refine((size) => size >= 1e6 && size <= 2e9, 'must be from 1MB to 2GB').prefault('128MB'),
    { env: 'KAFKA_MAX_INFLATED_SIZE', about: 'The most that one compressed record batch may inflate to.' },
  ),
  clientId: setting(z.string().prefault('ksef-pipeline'), {
    env: 'KAFKA_CLIENT_ID',
    about: "Our name in the brokers' logs and quotas.",
  }),
  tls: kafkaTlsSettings,
  sasl: kafkaSaslSettings,
});

const kafka = declared.transform(({ topic, urgentTopic, account, topics: listed, ...rest }, check) => {
  const topics = [
    ...(topic ?? (listed.length > 0 ? [] : ['invoices.issued'])).map((name) => ({ name, account, urgent: false })),
    ...(urgentTopic ? [{ name: urgentTopic, account, urgent: true }] : []),
    ...listed,
  ];
  const inputs = topics.map(({ name }) => name);
  const outputs = [rest.outcomeTopic, rest.deadLetterTopic, rest.downloadTopic, rest.eventTopic];
  // Outcomes read back as input would be refused, and so make more outcomes, without end.
  const twice = inputs.find((name, index) => outputs.includes(name) || inputs.indexOf(name) < index);
  if (twice) check.addIssue(`names the input topic ${twice} twice. Give each use a topic of its own`);
  return { ...rest, topics };
});

export const kafkaSettings = section('Kafka', '[Kafka](kafka.md) explains the topics.', kafka.prefault({}));
