import { expect, it } from 'vitest';
import { warsawDate, warsawDayEndMs } from './warsaw-time.ts';

it.each([
  ['2027-03-27', '2027-03-27T23:00Z'],
  ['2027-03-28', '2027-03-28T22:00Z'],
  ['2027-10-30', '2027-10-30T22:00Z'],
  ['2027-10-31', '2027-10-31T23:00Z'],
])('%s ends at %s', (date, end) => expect(warsawDayEndMs(date)).toBe(Date.parse(end)));

it('agrees with Intl on both sides of every hour of a year', () => {
  const { format } = new Intl.DateTimeFormat('sv-SE', { timeZone: 'Europe/Warsaw' });
  const hours = Array.from({ length: 366 * 24 }, (_, hour) => Date.UTC(2028, 0, 1, hour));
  expect(hours.flatMap((ms) => [ms, ms - 1]).filter((ms) => warsawDate(ms) !== format(ms))).toEqual([]);
});
