// What we use of kafkajs beyond its declared API. This is why its version is pinned.
import { createRequire } from 'node:module';
import type { Broker } from 'kafkajs';

const require = createRequire(import.meta.url);

export interface Decoder {
  readInt8(): number;
  readInt16(): number;
  readInt32(): number;
  readInt64(): { toString(): string };
  readVarInt(): number;
  readVarLong(): unknown;
  readVarIntBytes(): Buffer | null;
  readString(): string;
  readBytes(): Buffer | null;
  readArray<T>(readItem: () => T): T[];
}

export const Decoder: new (bytes: Buffer) => Decoder = require('kafkajs/src/protocol/decoder');

export const crc32c: (bytes: Buffer) => number = require('kafkajs/src/protocol/recordBatch/crc32C');

export const errorFromCode: (code: number) => Error = require('kafkajs/src/protocol/error').createErrorFromCode;

const fetchRequest: (fields: object) => object = require('kafkajs/src/protocol/requests/fetch/v11/request');

/** Sends a Fetch request of version 11 for committed records, and leaves the response to `decode`. */
export function sendFetch<T extends { clientSideThrottleTime: number }>(
  broker: Broker,
  fields: object,
  decode: (response: Buffer) => T,
): Promise<T> {
  const { connectionPool } = broker as unknown as { connectionPool: { send(protocol: object): Promise<T> } };
  return connectionPool.send({
    request: fetchRequest({ replicaId: -1, isolationLevel: 1, ...fields }),
    response: { decode, parse: (response: T) => response },
  });
}

// The original arms its timer again with nothing pending, which wakes an idle process every millisecond.
const requestQueue = require('kafkajs/src/network/requestQueue').prototype;
const scheduleCheck = requestQueue.scheduleCheckPendingRequests;
requestQueue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheck.call(this);
};
