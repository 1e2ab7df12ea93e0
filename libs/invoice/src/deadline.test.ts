import { expect, it } from 'vitest';
import { legalDeadlineMs } from './deadline.ts';
import { warsawDate } from './warsaw-time.ts';

const noon = (day) => Date.parse(`2025-07-${day}T12:00+02:00`);
const period = (kind, start, end) => ({ kind, startMs: noon(start), endMs: end && noon(end) });

function lastDay(announcements, nowMs) {
  const deadlineMs = legalDeadlineMs('2025-07-08', announcements, nowMs);
  return deadlineMs && warsawDate(deadlineMs - 1).slice(5);
}

it.each([
  ['a weekday', '2027-01-11', '2027-01-13T00:00+01:00'],
  ['a weekend', '2027-01-08', '2027-01-12T00:00+01:00'],
  ['a Saturday of issue', '2027-01-09', '2027-01-12T00:00+01:00'],
  ['Epiphany', '2027-01-05', '2027-01-08T00:00+01:00'],
  ['Christmas Eve', '2026-12-23', '2026-12-29T00:00+01:00'],
  ['Easter and the change to summer time', '2027-03-26', '2027-03-31T00:00+02:00'],
  ['the change to winter time and All Saints', '2027-10-29', '2027-11-03T00:00+01:00'],
])('ends with the next business day: %s', (_, issueDate, deadline) => {
  expect(legalDeadlineMs(issueDate, [])).toBe(Date.parse(deadline));
});

it.each([
  ["the Ministry's example of a failure", [period('failure', '09', '12')], '07-22'],
  ['a failure that ended before the issue date', [period('failure', '01', '07')], '07-09'],
  ['a failure after the deadline', [period('failure', '10', '12')], '07-09'],
  ['a second failure, listed first', [period('failure', '22', '23'), period('failure', '09', '12')], '08-01'],
  ['a short failure inside a long one', [period('failure', '07', '12'), period('failure', '09', '10')], '07-22'],
  ['unavailability on the issue date', [period('unavailability', '08', '11')], '07-14'],
  ['unavailability after the issue date', [period('unavailability', '09', '11')], '07-09'],
  ['a failure after unavailability', [period('unavailability', '08', '11'), period('failure', '14', '15')], '07-24'],
  ['a total failure in time', [period('total_failure', '09', null)], null],
  ['a total failure in extended time', [period('failure', '09', '12'), period('total_failure', '21', '22')], null],
  ['a total failure after the deadline', [period('total_failure', '10', null)], '07-09'],
])('follows %s', (_, announcements, expected) => expect(lastDay(announcements)).toBe(expected));

it('takes a failure that has not ended to end as early as it can', () => {
  expect(lastDay([period('failure', '09', null)])).toBe('07-18');
  expect(lastDay([period('failure', '01', null)])).toBe('07-17');
  expect(lastDay([period('failure', '09', null)], noon('21'))).toBe('07-30');
});
