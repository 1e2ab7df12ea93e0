import Holidays from 'date-holidays';
import { expect, it } from 'vitest';
import { isBusinessDay } from './business-days.ts';
import { addDays } from './warsaw-time.ts';

it('agrees with date-holidays on every day from 2019 to 2100', () => {
  const poland = new Holidays('PL');
  const years = Array.from({ length: 82 }, (_, index) => 2019 + index);
  const holidays = years.flatMap((year) => poland.getHolidays(year)).filter(({ type }) => type === 'public');
  const free = new Set(holidays.map(({ date }) => date.slice(0, 10)));
  const disagreements = [];
  for (let date = '2019-01-01'; date < '2101'; date = addDays(date, 1)) {
    const expected = new Date(date).getUTCDay() % 6 !== 0 && !free.has(date);
    if (isBusinessDay(date) !== expected) disagreements.push(date);
  }
  expect(disagreements).toEqual([]);
});
