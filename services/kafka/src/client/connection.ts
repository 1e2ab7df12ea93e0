import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import kafkajs, { type Cluster, type ISocketFactoryArgs, type Kafka, type SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import './kafkajs-internals.ts';
import type { KafkaSettings, SaslSettings } from '../settings.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 60_000;

/** Enough to ride out a leader election. Longer trouble is the caller's, who starts over on a new connection. */
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 500 };

/** A client for one task. After an error it is closed and replaced, so no stale state of it has to be mended. */
export interface Connection {
  kafka: Kafka;
  /** Not yet connected. */
  cluster: Cluster;
  /** Drops every socket at once; the calls under way reject. */
  close(): void;
}

export async function openConnection(settings: KafkaSettings, log: Logger): Promise<Connection> {
  const sockets = new Sockets();
  const kafka = new kafkajs.Kafka({
    brokers: settings.brokers,
    clientId: settings.clientId,
    ssl: await settings.tls?.(),
    sasl: settings.sasl && (await saslOptions(settings.sasl)),
    connectionTimeout: CONNECT_TIMEOUT_MS,
    retry: RETRY,
    socketFactory: (target) => sockets.open(target),
    // Its debug entries hold requests and responses. Its errors also reach us as rejections, which we explain.
    logLevel: kafkajs.logLevel.WARN,
    logCreator: () => (entry) => log.debug({ broker: entry.log.broker, error: entry.log.error }, entry.log.message),
  });
  return { kafka, cluster: clusterOf(kafka), close: () => sockets.close() };
}

export async function withConnection<T>(
  settings: KafkaSettings,
  log: Logger,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await openConnection(settings, log);
  try {
    return await use(connection);
  } finally {
    connection.close();
  }
}

/** kafkajs hands its cluster only to a partition assigner. The consumer made here never runs. */
function clusterOf(kafka: Kafka): Cluster {
  let cluster!: Cluster;
  kafka.consumer({
    groupId: 'unused',
    allowAutoTopicCreation: false,
    partitionAssigners: [
      (options) => {
        cluster = options.cluster;
        return kafkajs.PartitionAssigners.roundRobin(options);
      },
    ],
  });
  return cluster;
}

async function saslOptions(sasl: SaslSettings): Promise<SASLOptions> {
  if (sasl.mechanism !== 'oauthbearer') return { ...sasl, password: await sasl.password() };
  // Unmarked, kafkajs would take a missing token for a network fault and ask again at once.
  const refuse = ({ message }: Error): never => {
    throw Object.assign(new Error(message), { type: 'SASL_AUTHENTICATION_FAILED', retriable: false });
  };
  const oauthBearerProvider = async () => ({ value: await sasl.token().catch(refuse), extensions: sasl.extensions });
  return { mechanism: sasl.mechanism, oauthBearerProvider };
}

/** kafkajs's own `disconnect` waits for every answer, which a broker that is away never gives. */
class Sockets {
  readonly #open = new Set<Socket>();
  #closed = false;

  open({ host, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
    if (this.#closed) throw new Error('the connection was closed');
    const socket = ssl
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host, ...ssl }, onConnect)
      : net.connect({ host, port }, onConnect);
    this.#open.add(socket);
    socket.once('close', () => this.#open.delete(socket));
    return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  }

  close(): void {
    this.#closed = true;
    for (const socket of this.#open) socket.destroy(new Error('the connection was closed'));
  }
}
