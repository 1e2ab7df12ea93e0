export interface InputTopic {
  name: string;
  account: string;
  /** Read by a consumer group of its own, and its records are urgent unless they say otherwise. */
  urgent: boolean;
}

/** Certificates and keys are in PEM. */
export interface TlsSettings {
  ca?: string;
  cert?: string;
  key?: string;
  passphrase?: string;
}

export type SaslSettings =
  | { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password(): Promise<string> }
  | { mechanism: 'oauthbearer'; token(): Promise<string>; extensions?: Record<string, string> };

export interface KafkaSettings {
  brokers: string[];
  clientId: string;
  /** Asked for at each new connection, so that renewed files take effect without a restart. */
  tls?(): Promise<TlsSettings>;
  sasl?: SaslSettings;
  groupId: string;
  /** Where a group with no committed offsets begins. A number is a time in ms since the epoch. */
  start: 'earliest' | 'latest' | number;
  sessionTimeoutMs: number;
  /** The most that one compressed record batch may inflate to. */
  inflatedBytesMax: number;
  topics: InputTopic[];
  outcomeTopic: string;
  deadLetterTopic: string;
  downloadTopic?: string;
  eventTopic?: string;
}

export interface ConsumerGroup {
  id: string;
  topics: InputTopic[];
}

export function consumerGroups({ groupId, topics }: KafkaSettings): ConsumerGroup[] {
  return [
    { id: groupId, topics: topics.filter((topic) => !topic.urgent) },
    { id: `${groupId}-urgent`, topics: topics.filter((topic) => topic.urgent) },
  ].filter((group) => group.topics.length > 0);
}
