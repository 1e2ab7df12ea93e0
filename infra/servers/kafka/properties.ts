import type { Certificates } from './certificates.ts';

export type Properties = Record<string, string | number | boolean>;

/** The one user of the SASL listener. It has no permission until a test grants it. */
export const SASL_USER = { username: 'pipeline', password: 'sasl-password' };

/** A KRaft node that creates no topic unasked, tuned to start and rebalance quickly. Node 1 is the controller. */
export function brokerProperties(
  dataDir: string,
  clientListeners: Record<string, string>,
  { nodeId, controller }: { nodeId: number; controller: string },
): Properties {
  const listeners = Object.entries({ ...clientListeners, ...(nodeId === 1 && { CONTROLLER: controller }) })
    .map(([name, address]) => `${name}://${address}`)
    .join(',');
  return {
    'node.id': nodeId,
    'process.roles': nodeId === 1 ? 'broker,controller' : 'broker',
    'log.dirs': dataDir.replaceAll('\\', '/'),
    listeners,
    'advertised.listeners': listeners,
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@${controller}`,
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    'broker.heartbeat.interval.ms': 300,
    'log.cleaner.dedupe.buffer.size': 2_000_000,
  };
}

/** Client certificates on the SSL listener, every mechanism on SASL_SSL, and ACLs for all but PLAINTEXT. */
export function securityProperties({ caFile, brokerFile }: Certificates): Properties {
  const sasl = 'listener.name.sasl_ssl';
  const module = 'org.apache.kafka.common.security';
  const { username, password } = SASL_USER;
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': brokerFile.replaceAll('\\', '/'),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': caFile.replaceAll('\\', '/'),
    'listener.name.ssl.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
    [`${sasl}.plain.sasl.jaas.config`]: `${module}.plain.PlainLoginModule required user_${username}="${password}";`,
    [`${sasl}.scram-sha-256.sasl.jaas.config`]: `${module}.scram.ScramLoginModule required;`,
    [`${sasl}.scram-sha-512.sasl.jaas.config`]: `${module}.scram.ScramLoginModule required;`,
    // Kafka's default validator takes unsigned tokens, and checks their subject and expiry.
    [`${sasl}.oauthbearer.sasl.jaas.config`]: `${module}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  };
}
