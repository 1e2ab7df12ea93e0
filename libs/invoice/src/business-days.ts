import { addDays } from './warsaw-time.ts';

/** MM-DD, with the year in which each newer holiday was first free. */
const FIXED_HOLIDAYS = new Map([
  ['01-01', 0],
  ['01-06', 2011],
  ['05-01', 0],
  ['05-03', 0],
  ['08-15', 0],
  ['11-01', 0],
  ['11-11', 0],
  ['12-24', 2025],
  ['12-25', 0],
  ['12-26', 0],
]);
/** Easter Monday and Corpus Christi. Easter and Pentecost are Sundays anyway. */
const DAYS_AFTER_EASTER = [1, 60];
const SUNDAY = 0;
const SATURDAY = 6;

/** The Sunday after the Gregorian calendar's paschal full moon. */
function easterSunday(year: number): string {
  const century = Math.floor(year / 100);
  const lunarYear = year % 19;
  const drift = 15 + century - Math.floor(century / 4) - Math.floor((8 * century + 13) / 25);
  const offset = (19 * lunarYear + drift) % 30;
  const isPulledBack = offset === 29 || (offset === 28 && lunarYear > 10);
  const fullMoon = addDays(`${year}-03-21`, isPulledBack ? offset - 1 : offset);
  return addDays(fullMoon, 7 - new Date(fullMoon).getUTCDay());
}

/** Monday to Friday, less Poland's statutory holidays. */
export function isBusinessDay(date: string): boolean {
  const weekday = new Date(date).getUTCDay();
  const year = Number(date.slice(0, 4));
  if (weekday === SATURDAY || weekday === SUNDAY) return false;
  if (year >= (FIXED_HOLIDAYS.get(date.slice(5)) ?? Number.POSITIVE_INFINITY)) return false;
  const easter = easterSunday(year);
  return DAYS_AFTER_EASTER.every((days) => addDays(easter, days) !== date);
}

/** The `count`th business day after `date`, which itself never counts. */
export function businessDayAfter(date: string, count: number): string {
  let day = date;
  for (let left = count; left > 0; ) {
    day = addDays(day, 1);
    if (isBusinessDay(day)) left--;
  }
  return day;
}
