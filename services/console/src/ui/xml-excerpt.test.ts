import { expect, test } from 'vitest';
import { excerptOf } from './xml-excerpt.ts';

test('a note past the end stands on the last line', () => {
  const { lines, isWhole } = excerptOf('<a>\r\n<b>\r\n', [{ line: 3, message: 'It stops short.' }]);
  expect(lines).toEqual([
    { number: 1, text: '<a>', notes: [] },
    { number: 2, text: '<b>', notes: ['It stops short.'] },
  ]);
  expect(isWhole).toBe(true);
});

test('a document of one huge line is cut, and keeps its note', () => {
  const { lines, isWhole } = excerptOf('x'.repeat(3_000_000), [{ line: 1, message: 'Here' }]);
  expect([lines.length, lines[0].text.length, lines[0].notes, isWhole]).toEqual([1, 200_000, ['Here'], false]);
});

test('a noted line is shown even when a huge line stands just above it', () => {
  const { lines } = excerptOf(`${'x'.repeat(300_000)}\nwrong\nrest`, [{ line: 2, message: 'Here' }]);
  expect(lines[0]).toEqual({ number: 2, text: 'wrong', notes: ['Here'] });
});
