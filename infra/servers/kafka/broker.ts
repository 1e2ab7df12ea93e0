import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs, { type Admin, type Kafka } from 'kafkajs';
import { freePorts } from '../free-port.ts';
import { whenLogged } from '../when-logged.ts';
import { type Certificates, createCertificates } from './certificates.ts';
import { JVM_FLAGS, kafkaClassPath, runJava } from './jars.ts';
import { brokerProperties, type Properties, SASL_USER, securityProperties } from './properties.ts';

const CLUSTER_ID = 'a3NlZi1waXBlbGluZS0wMQ';

export interface KafkaBroker {
  /** `host:port` of the plaintext listener, which may do anything. */
  address: string;
  /** Only with the `secure` option. */
  secure?: Certificates & { tlsAddress: string; saslAddress: string };
  /** A quiet kafkajs client for the plaintext listener. */
  client: Kafka;
  withAdmin<T>(use: (admin: Admin) => Promise<T>): Promise<T>;
  createTopics(names: string[], options?: { partitions?: number; config?: Properties }): Promise<void>;
  /** Keeps the data and the ports for `start`. */
  stop(signal?: 'SIGTERM' | 'SIGKILL'): Promise<void>;
  start(): Promise<void>;
  /** Kills the broker and deletes its data. */
  close(): Promise<void>;
}

export interface BrokerOptions {
  secure?: boolean;
  properties?: Properties;
  /** Its place in a cluster of several. */
  member?: { nodeId: number; controller: string };
}

/** Starts Apache Kafka on free loopback ports, and resolves once it serves. */
export async function startBroker(options: BrokerOptions = {}): Promise<KafkaBroker> {
  const folder = await mkdtemp(join(tmpdir(), 'ksef-kafka-'));
  const [address = '', controller = '', tlsAddress = '', saslAddress = ''] = (await freePorts(4)).map(
    (port) => `127.0.0.1:${port}`,
  );
  const secure = options.secure ? { ...(await createCertificates(folder)), tlsAddress, saslAddress } : undefined;
  const listeners = { PLAINTEXT: address, ...(secure && { SSL: tlsAddress, SASL_SSL: saslAddress }) };
  const propertiesFile = await format(folder, {
    ...brokerProperties(join(folder, 'data'), listeners, options.member ?? { nodeId: 1, controller }),
    ...(secure && securityProperties(secure)),
    ...options.properties,
  });
  let child = await launch(propertiesFile);
  const client = new kafkajs.Kafka({
    brokers: [address],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
  });
  const broker: KafkaBroker = {
    address,
    secure,
    client,
    async withAdmin(use) {
      const admin = client.admin({ retry: { retries: 10, initialRetryTime: 100 } });
      await admin.connect();
      return use(admin).finally(() => admin.disconnect());
    },
    createTopics: (names, { partitions = 1, config = {} } = {}) =>
      broker.withAdmin((admin) => createTopics(admin, names, partitions, config)),
    async stop(signal = 'SIGTERM') {
      if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
    },
    async start() {
      child = await launch(propertiesFile);
    },
    async close() {
      await broker.stop('SIGKILL');
      await rm(folder, { recursive: true, force: true });
    },
  };
  return broker;
}

async function format(folder: string, properties: Properties): Promise<string> {
  const file = join(folder, 'server.properties');
  await writeFile(
    file,
    Object.entries(properties).map(([name, value]) => `${name}=${value}\n`),
  );
  const user = `[name=${SASL_USER.username},password=${SASL_USER.password}]`;
  const users = ['--add-scram', `SCRAM-SHA-256=${user}`, '--add-scram', `SCRAM-SHA-512=${user}`];
  await runJava(['kafka.tools.StorageTool', 'format', '--cluster-id', CLUSTER_ID, '--config', file, ...users]);
  return file;
}

async function launch(propertiesFile: string): Promise<ChildProcess> {
  const logging = ['defaultLogLevel=warn', 'log.kafka.server.KafkaRaftServer=info'].map(
    (option) => `-Dorg.slf4j.simpleLogger.${option}`,
  );
  const args = [...JVM_FLAGS, ...logging, '-cp', await kafkaClassPath(), 'kafka.Kafka', propertiesFile];
  const child = spawn('java', args, { stdio: ['ignore', 'ignore', 'pipe'] });
  return whenLogged(child, { name: 'Kafka', readyLine: 'Kafka Server started', endSignal: 'SIGKILL' });
}

async function createTopics(admin: Admin, names: string[], numPartitions: number, config: Properties): Promise<void> {
  const configEntries = Object.entries(config).map(([name, value]) => ({ name, value: String(value) }));
  const topics = names.map((topic) => ({ topic, numPartitions, configEntries }));
  await admin.createTopics({ topics, waitForLeaders: false });
  // The controller answers before the broker leads the new partitions.
  for (const name of names) await whenLed(admin, name);
}

async function whenLed(admin: Admin, topic: string, triesLeft = 500): Promise<void> {
  try {
    await admin.fetchTopicOffsets(topic);
  } catch (error) {
    if (triesLeft === 0) throw error;
    await whenLed(admin, topic, triesLeft - 1);
  }
}
