import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from './line-splitter.ts';

function split(text, blockBytes, bytesMax = 1000) {
  const [bytes, splitter, lines] = [Buffer.from(text), new LineSplitter(bytesMax), []];
  for (let at = 0; at < bytes.length; at += blockBytes)
    lines.push(...splitter.push(bytes.subarray(at, at + blockBytes)));
  return [...lines, ...splitter.end()].map((line) => [line.number, line.oversizeBytes ?? line.bytes.toString()]);
}

test('drops BOMs, CRs and blank lines, and keeps the line numbers', () => {
  expect(split('\ufeff{"a":1}\r\n\r\n \t\n\ufeff\n\ufeff{"ż":2}', 64)).toEqual([
    [1, '{"a":1}'],
    [5, '{"ż":2}'],
  ]);
});

test('a line over the limit is measured, not kept, and the next is whole', () => {
  expect(split(`${'a'.repeat(10)}\n${'b'.repeat(11)}\nc`, 4, 10)).toEqual([
    [1, 'a'.repeat(10)],
    [2, 11],
    [3, 'c'],
  ]);
});

test('where the blocks end makes no difference', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'ż', '\n', '\r\n', ' ', '\ufeff'), maxLength: 60 });
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 9 }), (text, blockBytes) => {
      expect(split(text, blockBytes, 12)).toEqual(split(text, 1000, 12));
    }),
    { seed: 1 },
  );
});
