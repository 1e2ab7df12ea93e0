import { createRequire } from 'node:module';
import { CHUNK_BYTES_MAX, CHUNK_INPUTS_MAX, INPUT_BYTES_MAX } from '@ksef-pipeline/engine/intake/input';
import fc from 'fast-check';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { crc32c } from '../client/kafkajs-internals.ts';
import { chunksOf } from './chunks.ts';

const require = createRequire(import.meta.url);
const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
const Record = require('kafkajs/src/protocol/recordBatch/record/v0');

const FLAGS_AT = 21;
const CONTROL = 0x20;

/** Encoded by kafkajs, which cannot set every flag itself. */
async function batch(firstOffset: number, messages: object[], { producerId = -1, flags = 0 } = {}): Promise<Buffer> {
  const { buffer } = await RecordBatch({
    firstOffset,
    producerId,
    transactional: producerId >= 0,
    lastOffsetDelta: messages.length - 1,
    records: messages.map((message, offsetDelta) => Record({ ...message, offsetDelta })),
  });
  buffer.writeInt16BE(buffer.readInt16BE(FLAGS_AT) | flags, FLAGS_AT);
  buffer.writeUInt32BE(crc32c(buffer.subarray(FLAGS_AT)), FLAGS_AT - 4);
  return buffer;
}

async function read(batches: Buffer[], { aborted = [], offset = 0 } = {}) {
  const fetched = { topic: 't', partition: 0, errorCode: 0, aborted, log: Buffer.concat(batches) };
  const chunks = [];
  const options = { inflatedBytesMax: 1e6, log: pino({ level: 'silent' }) };
  for await (const chunk of chunksOf('t', [{ fetched, span: { offset } }], options)) chunks.push(chunk);
  const inputs = chunks.flatMap((chunk) => chunk.inputs);
  return { chunks, inputs, sources: inputs.map(({ source }) => source), next: chunks.at(-1)?.next.get(0) };
}

const step = fc.record({
  producerId: fc.integer({ min: -1, max: 2 }),
  act: fc.constantFrom('send', 'send', 'commit', 'abort'),
});

test('from any offset of interleaved transactions, exactly the committed records are read', async () => {
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 40, size: 'max' }),
    fc.nat(20),
    async (steps, offset) => {
      const batches = [];
      const open = new Map();
      const aborted = [];
      const kept = [];
      const endings = [0, 1, 2].map((producerId) => ({ producerId, act: 'commit' }));
      for (const { producerId, act } of [...steps, ...endings]) {
        const at = batches.length;
        if (act === 'send') {
          // Each record has the key of an abort marker.
          batches.push(await batch(at, [{ key: Buffer.alloc(4), value: 'v' }], { producerId }));
          if (producerId < 0) kept.push(at);
          else open.set(producerId, [...(open.get(producerId) ?? []), at]);
        } else if (open.has(producerId)) {
          const key = Buffer.of(0, 0, 0, act === 'commit' ? 1 : 0);
          batches.push(await batch(at, [{ key, value: 'marker' }], { producerId, flags: CONTROL }));
          if (act === 'commit') kept.push(...open.get(producerId));
          else if (at >= offset) aborted.push({ producerId: BigInt(producerId), firstOffset: open.get(producerId)[0] });
          open.delete(producerId);
        }
      }
      const { sources, next } = await read(batches.slice(offset), { aborted, offset });
      const expected = kept.filter((at) => at >= offset).sort((a, b) => a - b);
      expect(sources).toEqual(expected.map((at) => `t/0/${at}`));
      expect(next).toBe(offset < batches.length ? batches.length : undefined);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('reading starts inside a batch and stops before one that is cut short', async () => {
  const records = [{ value: 'a' }, { value: 'b' }];
  const { sources, next } = await read([await batch(0, records), (await batch(2, records)).subarray(0, -1)], {
    offset: 1,
  });
  expect({ sources, next }).toEqual({ sources: ['t/0/1'], next: 2 });
});

test('a chunk is bounded in count and bytes, and its offset covers only its own inputs', async () => {
  const many = await read([await batch(0, Array(CHUNK_INPUTS_MAX + 1).fill({ value: 'a' }))]);
  expect(many.chunks.map(({ next }) => next.get(0))).toEqual([CHUNK_INPUTS_MAX, CHUNK_INPUTS_MAX + 1]);
  const large = await read([await batch(0, Array(3).fill({ value: Buffer.alloc(CHUNK_BYTES_MAX / 2) }))]);
  expect(large.chunks.map(({ inputs }) => inputs.length)).toEqual([2, 1]);
});

test('an oversize record and a batch that cannot be inflated each become one input, and reading goes on', async () => {
  const { inputs } = await read([
    await batch(0, [{ value: Buffer.alloc(INPUT_BYTES_MAX + 1) }]),
    await batch(1, [{ value: 'not' }, { value: 'gzip' }], { flags: 1 }),
    await batch(3, [{ value: 'a' }]),
  ]);
  expect(inputs).toMatchObject([
    { source: 't/0/0', oversizeBytes: INPUT_BYTES_MAX + 1 },
    { source: 't/0/1..2', format: 'json' },
    { source: 't/0/3' },
  ]);
});

test('a batch that was damaged on its way is not read', async () => {
  const damaged = await batch(7, [{ value: '100.00' }]);
  damaged.write('9', damaged.indexOf('100.00'));
  await expect(read([damaged])).rejects.toThrow('offset 7 fails its checksum');
});
