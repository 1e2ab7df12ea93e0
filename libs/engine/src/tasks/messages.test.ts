import { expect, test } from 'vitest';
import { CHUNK_BYTES_MAX } from '../intake/input.ts';
import { RequestBuffers, readRequest } from './messages.ts';

const requestOf = (...values) => ({ inputs: values.map((value) => ({ value: Buffer.from(value), format: 'xml' })) });
const textsOf = (message) => readRequest(message).inputs.map(({ value }) => value.toString());

test('a burst gets no more shared buffers than there are, and no request sees the bytes of another', async () => {
  const buffers = new RequestBuffers(2);
  const made = new Set();
  for (const burst of ['long-first', 'b']) {
    const sent = Array.from({ length: 5 }, (_, nth) => [`${burst}${nth}`, '', `${nth}`]);
    const read = sent.map((values) =>
      buffers.withMessage(requestOf(...values), async (message, moved) => {
        await Promise.resolve();
        if (moved.length === 0) made.add(message.values);
        else expect(message.values.byteLength).toBe(values.join('').length);
        return textsOf(message);
      }),
    );
    expect(await Promise.all(read)).toEqual(sent);
  }
  expect(made.size).toBe(2);
});

test('a failed task gives its buffer back, and a request that would not fit has its own', async () => {
  const buffers = new RequestBuffers(1);
  await expect(buffers.withMessage(requestOf('a'), () => Promise.reject(new Error('gone')))).rejects.toThrow('gone');
  const isShared = (request) => buffers.withMessage(request, async ({ values }) => values instanceof SharedArrayBuffer);
  expect(await isShared(requestOf('a'.repeat(CHUNK_BYTES_MAX), 'b'))).toBe(false);
  expect(await isShared(requestOf('a'.repeat(CHUNK_BYTES_MAX)))).toBe(true);
});
