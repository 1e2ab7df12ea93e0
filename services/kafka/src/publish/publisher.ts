import kafkajs, { type CompressionTypes, type Producer } from 'kafkajs';
import type { Logger } from 'pino';
import { type Connection, openConnection } from '../client/connection.ts';
import { isBrokerError, KafkaFailure } from '../client/trouble.ts';
import type { KafkaSettings } from '../settings.ts';

/** Under a broker's default limit of 1 MB. */
const REQUEST_BYTES_MAX = 500_000;
const RECORD_OVERHEAD_BYTES = 30;

export interface Message {
  key: Buffer | string;
  value: Buffer | string;
  headers: Record<string, string>;
  /** What to send in its place if the topic refuses it for its size. */
  abridged?(): Message;
}

export interface PublisherOptions {
  topic: string;
  compression?: CompressionTypes;
  settings: KafkaSettings;
  log: Logger;
}

/** Writes to one topic over a connection of its own, so that another topic's trouble cannot reach it. */
export class Publisher {
  readonly #options: PublisherOptions;
  #link: { connection: Connection; producer: Producer } | undefined;
  #requestBytesMax = REQUEST_BYTES_MAX;
  #closed = false;

  constructor(options: PublisherOptions) {
    this.#options = options;
  }

  /** Resolves once every in-sync replica has the messages, in order. If it rejects, some may have been written. */
  async publish(messages: Message[]): Promise<void> {
    try {
      await this.#sendAll(messages);
    } catch (error) {
      this.#disconnect();
      throw new KafkaFailure(`write to the Kafka topic ${this.#options.topic}`, error);
    }
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  async #sendAll(messages: Message[]): Promise<void> {
    let request: Message[] = [];
    let requestBytes = 0;
    for (const message of messages) {
      const bytes = sizeBytes(message);
      if (request.length > 0 && requestBytes + bytes > this.#requestBytesMax) {
        await this.#send(request, requestBytes);
        request = [];
        requestBytes = 0;
      }
      request.push(message);
      requestBytes += bytes;
    }
    if (request.length > 0) await this.#send(request, requestBytes);
  }

  /** The topic's limit is learnt from its refusals, since reading it needs a permission that we may lack. */
  async #send(messages: Message[], bytes: number): Promise<void> {
    const { topic, compression, log } = this.#options;
    try {
      await (await this.#producer()).send({ topic, messages, compression, acks: -1 });
    } catch (error) {
      if (!isBrokerError(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE')) throw error;
      if (messages.length > 1) {
        this.#requestBytesMax = bytes / 2;
        return this.#sendAll(messages);
      }
      const abridged = messages[0]?.abridged?.();
      if (!abridged) throw new Error(`it refuses a message of ${bytes} bytes; raise its max.message.bytes`);
      log.warn({ topic, bytes }, `A message is too large for ${topic}, and is written abridged`);
      await this.#sendAll([abridged]);
    }
  }

  async #producer(): Promise<Producer> {
    if (this.#link) return this.#link.producer;
    const connection = await openConnection(this.#options.settings, this.#options.log);
    if (this.#closed) throw new Error('the service is stopping');
    // This partitioner places a key where Java's does.
    const producer = connection.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    this.#link = { connection, producer };
    await producer.connect();
    return producer;
  }

  #disconnect(): void {
    this.#link?.connection.close();
    this.#link = undefined;
  }
}

function sizeBytes({ key, value, headers }: Message): number {
  const fields = [key, value, ...Object.entries(headers).flat()];
  return fields.reduce((bytes, field) => bytes + Buffer.byteLength(field), RECORD_OVERHEAD_BYTES);
}
