import { expect, test } from 'vitest';
import { decodeSegment, encodeSegment } from './segment-codec.ts';

test.for(['', 'ż', '<Faktura/>'.repeat(5000)])('a segment comes back as it was', (text) => {
  expect(decodeSegment(encodeSegment(Buffer.from(text))).toString()).toBe(text);
});

test('a segment with any one byte changed is refused, and never sent', () => {
  const stored = encodeSegment(Buffer.from('<Faktura>1</Faktura><Faktura>2</Faktura>'));
  for (const [index, byte] of stored.entries())
    expect(() => decodeSegment(stored.with(index, byte ^ 1))).toThrow('damaged');
});
