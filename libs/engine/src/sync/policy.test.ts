import { expect, test } from 'vitest';
import { nightAt } from './calendar.ts';
import { downloadsSingly, startsWithExport } from './method.ts';
import { assertProgress, stretchOf } from './stretch.ts';

const share = (left: number, waitMs = 0) => ({ left, leftThisMinute: Math.min(left, 12), waitMs });

test.each([
  ['2027-01-05T04:59:59Z', '2027-01-04T19:00:00Z', '2027-01-05T05:00:00Z'],
  ['2027-01-05T05:00:00Z', '2027-01-05T19:00:00Z', '2027-01-06T05:00:00Z'],
  ['2027-03-27T23:30:00Z', '2027-03-27T19:00:00Z', '2027-03-28T04:00:00Z'],
  ['2027-10-31T04:30:00Z', '2027-10-30T18:00:00Z', '2027-10-31T05:00:00Z'],
])('at %s the night runs from %s to %s', (now, start, end) => {
  expect(nightAt(Date.parse(now))).toEqual({ startMs: Date.parse(start), endMs: Date.parse(end) });
});

test('picks single downloads or an export by the budget left', () => {
  expect(downloadsSingly(10, { downloads: share(51), exports: share(16) })).toBe(true);
  expect(downloadsSingly(11, { downloads: share(51), exports: share(16) })).toBe(false);
  expect(downloadsSingly(3, { downloads: share(2), exports: share(16) })).toBe(false);
  expect(downloadsSingly(40, { downloads: share(51), exports: share(0) })).toBe(true);
  expect(startsWithExport(false, { metadata: share(0, 600_000), exports: share(5) })).toBe(true);
  expect(startsWithExport(false, { metadata: share(5, 900), exports: share(5) })).toBe(false);
});

test('never claims more than was asked for, nor more than KSeF vouched for', () => {
  const reached = (toMs: number | null, highWaterMs: number | null) => {
    const { throughMs, next } = stretchOf({ fromMs: 10, toMs }, { invoices: [], isTruncated: false, highWaterMs });
    return [throughMs, next];
  };
  expect(reached(50, 90)).toEqual([50, 'range']);
  expect(reached(50, 40)).toEqual([40, 'none']);
  expect(reached(null, null)).toEqual([10, 'none']);
});

test('refuses to loop on more invoices in one millisecond than an export holds', () => {
  const query = { fromMs: 10, toMs: null };
  const stuck = stretchOf(query, { invoices: [{ storedAtMs: 10 }], isTruncated: true, highWaterMs: 90 });
  expect(() => assertProgress(query, stuck)).toThrow('than one export holds');
});
