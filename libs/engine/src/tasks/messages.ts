import { CHUNK_BYTES_MAX } from '../intake/input.ts';
import type { ChunkRequest, InspectedChunk } from './inspect-chunk.ts';

// What passes between threads. Cloning a view for each input, or its verdict's objects, costs more than these do.

type Input = ChunkRequest['inputs'][number];

export interface RequestMessage extends Omit<ChunkRequest, 'inputs'> {
  /** The inputs' values, one after another. */
  values: ArrayBufferLike;
  inputs: (Omit<Input, 'value'> & { size: number })[];
}

export interface ResultMessage extends Omit<InspectedChunk, 'inputs'> {
  inputsJson: string;
}

/**
 * Lends up to `count` shared buffers: a new buffer for each chunk would cost fresh pages, and full collections in both
 * threads. None is ever let go, since V8 does not count them when it decides to collect.
 */
export class RequestBuffers {
  readonly #free: SharedArrayBuffer[] = [];
  #unmade: number;

  constructor(count: number) {
    this.#unmade = count;
  }

  /** `run` must not settle while a thread may still read the message. */
  async withMessage<T>(
    request: ChunkRequest,
    run: (message: RequestMessage, moved: ArrayBuffer[]) => Promise<T>,
  ): Promise<T> {
    const size = request.inputs.reduce((total, { value }) => total + value.length, 0);
    const shared = size <= CHUNK_BYTES_MAX ? this.#lend() : undefined;
    if (shared) return run(writeRequest(request, shared), []).finally(() => this.#free.push(shared));
    const exact = new ArrayBuffer(size);
    return run(writeRequest(request, exact), [exact]);
  }

  #lend(): SharedArrayBuffer | undefined {
    if (this.#free.length > 0 || this.#unmade === 0) return this.#free.pop();
    this.#unmade -= 1;
    return new SharedArrayBuffer(CHUNK_BYTES_MAX);
  }
}

function writeRequest({ inputs, ...request }: ChunkRequest, values: ArrayBufferLike): RequestMessage {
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
