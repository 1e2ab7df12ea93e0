import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitBatch } from './split-batch.ts';

const split = (text: string, itemsMax = 10) => splitBatch(Buffer.from(text), itemsMax).map(String);

test('finds the items that JSON.parse finds', () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\,[]{}ż ') });
  const items = fc.array(fc.oneof(fc.jsonValue(), tricky, fc.dictionary(tricky, tricky)), {
    minLength: 1,
    maxLength: 10,
  });
  const property = fc.property(items, fc.constantFrom(0, 2), (invoices, indent) => {
    const text = JSON.stringify({ invoices }, null, indent);
    expect(split(text).map((item) => JSON.parse(item))).toEqual(JSON.parse(text).invoices);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test.each([
  '{"invoices": [{}',
  '{"invoices": [{"xml": "a]}',
  '{"invoices": [{},]}',
  '{"invoices": [{}]',
  '{"invoices": [{}], "urgent": true}',
  '{"invoices": {}}',
  `{"invoices": ${'['.repeat(100_000)}`,
])('refuses a broken envelope whole: %#', (text) => {
  expect(() => split(text)).toThrow('must be JSON of the form');
});

test('takes the most that is allowed, and no more', () => {
  expect(split('\ufeff{"invoices":[1,2]}\n', 2)).toEqual(['1', '2']);
  expect(() => split('{"invoices":[1,2,3]}', 2)).toThrow('may have 2 invoices');
});
