import { expect, test } from 'vitest';
import { dueBy, duration, timeLeft } from './format.ts';

test('a deadline at midnight in Warsaw belongs to the day that ends, in winter and in summer', () => {
  expect(dueBy('2027-01-04T23:00:00.000Z')).toBe('4 Jan, 24:00');
  expect(dueBy('2027-07-05T22:00:00.000Z')).toBe('5 Jul, 24:00');
  expect(dueBy('2027-07-05T10:30:00.000Z')).toBe('5 Jul, 12:30');
});

test('durations keep their two largest units, and never round up', () => {
  const given = [-3, 999, 9999, 59_999, 60_000, 3_659_000, 90_000_000];
  expect(given.map(duration)).toEqual(['0 ms', '999 ms', '9.9 s', '59 s', '1 min', '1 h', '1 d 1 h']);
  expect(timeLeft('2027-01-04T23:00:00Z', Date.parse('2027-01-05T01:30:00Z'))).toBe('2 h 30 min late');
});
