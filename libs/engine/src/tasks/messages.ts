import { CHUNK_BYTES_MAX } from '../intake/input.ts';
import type { ChunkRequest, InspectedChunk } from './inspect-chunk.ts';

// What passes between threads. Cloning a view for each input, or its verdict's objects, costs more than these do.

type Input = ChunkRequest['inputs'][number];

export interface RequestMessage extends Omit<ChunkRequest, 'inputs'> {
  /** The inputs' values, one after another. */
  values: SharedArrayBuffer;
  inputs: (Omit<Input, 'value'> & { size: number })[];
}

export interface ResultMessage extends Omit<InspectedChunk, 'inputs'> {
  inputsJson: string;
}

/** The values are copied into `spare` if they fit. It may be used again once the thread has answered. */
export function writeRequest({ inputs, ...request }: ChunkRequest, spare?: SharedArrayBuffer): RequestMessage {
  const size = inputs.reduce((total, { value }) => total + value.length, 0);
  const values = spare && spare.byteLength >= size ? spare : new SharedArrayBuffer(Math.max(size, CHUNK_BYTES_MAX));
  const all = Buffer.from(values);
  let at = 0;
  const described = inputs.map(({ value, format, headers, oversizeBytes, oversizeMessage, fetched }) => {
    all.set(value, at);
    at += value.length;
    return { size: value.length, source: null, format, headers, oversizeBytes, oversizeMessage, fetched };
  });
  return { ...request, values, inputs: described };
}

export function readRequest({ values, inputs, ...request }: RequestMessage): ChunkRequest {
  let at = 0;
  const withValues = inputs.map((input) => {
    at += input.size;
    return Object.assign(input, { value: Buffer.from(values, at - input.size, input.size) });
  });
  return { ...request, inputs: withValues };
}

export function writeResult({ inputs, segments }: InspectedChunk): ResultMessage {
  return { inputsJson: JSON.stringify(inputs), segments };
}

export function readResult({ inputsJson, segments }: ResultMessage): InspectedChunk {
  return { inputs: JSON.parse(inputsJson), segments };
}
