import { createSecureContext } from 'node:tls';
import { startKafka } from '@ksef-pipeline/kafka/service';
import type { KafkaSettings, SaslSettings, TlsSettings } from '@ksef-pipeline/kafka/settings';
import { CommandError, EXIT_CANNOT_WORK, messageOf, reportFailure } from '../failure.ts';
import type { Runtime } from '../runtime.ts';
import { accountNamed } from '../settings/accounts.ts';
import type { Settings } from '../settings/schema.ts';
import { readSmallText } from '../settings/small-file.ts';
import { oauthTokens } from './oauth-token.ts';
import type { Part } from './part.ts';

type Needs = Pick<Runtime, 'settings' | 'transport' | 'clock'>;

export async function start(runtime: Runtime): Promise<Part> {
  const { settings, engine, log } = runtime;
  if (settings.ksef.environment === 'production' && settings.kafka.start === undefined) {
    throw new CommandError(
      'KAFKA_START is required in production, since old invoices sent by mistake cannot be withdrawn. ' +
        'Set it to latest, to a time, or to earliest if every record in the topic is still to be sent.',
    );
  }
  const kafka = kafkaSettingsOf(runtime);
  await kafka.tls?.();
  const onFatal = (error: Error): void => {
    if (process.exitCode === EXIT_CANNOT_WORK) return;
    reportFailure(error);
    process.exitCode = EXIT_CANNOT_WORK;
    process.emit('SIGTERM', 'SIGTERM');
  };
  return startKafka({ pipeline: engine, settings: kafka, log: log.child({ part: 'kafka' }), onFatal });
}

/** What the Kafka service's functions take, for `serve`, `replay` and `doctor` alike. */
export function kafkaSettingsOf(needs: Needs): KafkaSettings {
  const { kafka, ksef } = needs.settings;
  const { brokers, tls, sasl } = kafka;
  if (!brokers) throw new CommandError('Kafka is not configured. Set KAFKA_BROKERS.');
  // A misspelt account would have no limits, and could send for any seller.
  for (const { account } of kafka.topics) accountNamed(needs.settings, account);
  const usesTls = tls.enabled ?? Boolean(tls.caFile ?? tls.certFile ?? sasl);
  return {
    ...kafka,
    brokers,
    groupId: kafka.groupId ?? `ksef-pipeline-${ksef.environment}`,
    start: kafka.start ?? 'earliest',
    sessionTimeoutMs: kafka.sessionTimeout,
    inflatedBytesMax: kafka.maxInflatedSize,
    tls: usesTls ? () => readTls(tls) : undefined,
    sasl: saslOf(needs),
  };
}

async function readTls({ caFile, certFile, keyFile, keyPassword }: Settings['kafka']['tls']): Promise<TlsSettings> {
  try {
    const [ca, cert, key] = await Promise.all([caFile, certFile, keyFile].map((path) => path && readSmallText(path)));
    const files = { ca, cert, key, passphrase: await keyPassword?.() };
    createSecureContext(files);
    return files;
  } catch (error) {
    throw new CommandError(
      `cannot use the KAFKA_TLS files: ${messageOf(error)}. They must be PEM, and an encrypted key needs its password`,
    );
  }
}

function saslOf({ settings, transport, clock }: Needs): SaslSettings | undefined {
  const { sasl } = settings.kafka;
  if (sasl?.mechanism !== 'oauthbearer') return sasl;
  const token = sasl.client ? oauthTokens(sasl.client, transport, clock) : sasl.token;
  return { mechanism: sasl.mechanism, token, extensions: sasl.extensions };
}
