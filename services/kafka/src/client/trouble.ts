type KafkaError = Error & { type?: string; code?: string | number };

export interface Trouble {
  cause: string;
  remedy: string;
  /** Waiting will not help: the settings or the broker's permissions must change. */
  needsPerson: boolean;
}

const LOGIN_ERRORS = ['SASL_AUTHENTICATION_FAILED', 'UNSUPPORTED_SASL_MECHANISM', 'ILLEGAL_SASL_STATE'];

function causes(error: unknown): KafkaError[] {
  return error instanceof Error ? [error, ...causes(error.cause)] : [];
}

/** Whether the broker answered with one of these protocol errors, however kafkajs wrapped it. */
export function isBrokerError(error: unknown, ...types: string[]): boolean {
  return causes(error).some((cause) => types.includes(cause.type ?? ''));
}

function lastingRemedy(error: unknown): string | undefined {
  const chain = causes(error);
  if (isBrokerError(error, ...LOGIN_ERRORS) || chain.some(({ name }) => name === 'KafkaJSSASLAuthenticationError')) {
    return 'Check KAFKA_SASL_MECHANISM and its credentials, and that the port is a SASL listener.';
  }
  if (chain.some(({ code }) => /CERT|^UNABLE_TO_|^ERR_(TLS|SSL|OSSL)_/.test(String(code)))) {
    return 'Check KAFKA_TLS_CA_FILE, the client certificate and its key, and that the port is a TLS listener.';
  }
  if (isBrokerError(error, 'GROUP_AUTHORIZATION_FAILED')) return 'Grant Read on the consumer group.';
  if (isBrokerError(error, 'TOPIC_AUTHORIZATION_FAILED')) {
    return 'Create the topic, and grant Read on input topics and Write on output topics.';
  }
  if (isBrokerError(error, 'INVALID_SESSION_TIMEOUT')) {
    return "Set KAFKA_SESSION_TIMEOUT between the broker's group.min.session.timeout.ms and group.max.session.timeout.ms.";
  }
  if (isBrokerError(error, 'INCONSISTENT_GROUP_PROTOCOL')) {
    return 'Another program uses this consumer group: choose another KAFKA_GROUP_ID.';
  }
  return undefined;
}

export function explain(error: unknown): Trouble {
  const cause = (error instanceof Error ? error.message : String(error)).replace(/\.?\s*$/, '');
  const remedy = lastingRemedy(error);
  if (remedy) return { cause, remedy, needsPerson: true };
  return {
    cause,
    remedy: isBrokerError(error, 'UNKNOWN_TOPIC_OR_PARTITION')
      ? 'Create the topic, or check its name.'
      : "If this lasts, check KAFKA_BROKERS, the brokers' advertised addresses, and whether they expect TLS or SASL.",
    needsPerson: false,
  };
}

/** An error whose message gives the cause and the remedy, fit to show as it is. */
export class KafkaFailure extends Error {
  constructor(doing: string, error: unknown) {
    const { cause, remedy } = explain(error);
    super(`Cannot ${doing}: ${cause}. ${remedy}`);
  }
}
