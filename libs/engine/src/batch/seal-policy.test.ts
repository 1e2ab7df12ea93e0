import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planSeal } from './seal-policy.ts';

// Around midnight in Warsaw in winter, in summer, and on both days that the clocks change.
const MIDNIGHTS = ['2027-01-05T23:00Z', '2027-07-05T22:00Z', '2027-03-28T22:00Z', '2027-10-31T23:00Z'].map(Date.parse);
const arrival = fc
  .tuple(fc.constantFrom(...MIDNIGHTS), fc.integer({ min: -900_000, max: 900_000 }))
  .map(([a, b]) => a + b);
const queue = fc
  .record({
    name: fc.constantFrom('FA(3)', 'FA(3)/offline', 'FA(2)', 'FA_RR(1)'),
    count: fc.integer({ min: 1, max: 12 }),
    oldestAtMs: arrival,
    hasUrgent: fc.boolean(),
  })
  .map((summary) => ({ ...summary, oldestId: summary.oldestAtMs * 1000 }));
const queues = fc.uniqueArray(queue, { selector: ({ name }) => name, minLength: 1 });
const policy = fc.record({
  invoicesMax: fc.constant(10),
  windowMs: fc.integer({ min: 0, max: 3_600_000 }),
  flushThrough: fc.constant(0),
  piecesAtMs: fc.constant(0),
});
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });

test('it waits only while no queue is urgent, full or past its window, and seals at the time that it names', () => {
  holds(queues, arrival, policy, (queues, nowMs, policy) => {
    const plan = planSeal(queues, nowMs, policy);
    if ('queue' in plan) return;
    expect(queues.filter((q) => q.hasUrgent || q.count >= 10 || q.oldestAtMs + policy.windowMs < plan.atMs)).toEqual(
      [],
    );
    expect(planSeal(queues, plan.atMs - 1, policy)).toEqual(plan);
    expect(planSeal(queues, plan.atMs, policy)).toHaveProperty('queue');
  });
});

test('an urgent invoice that awaits its number goes before any other, and otherwise the oldest of the queues that are due', () => {
  holds(queues, policy, (queues, policy) => {
    const plan = planSeal(queues, Date.parse('2028-01-01'), policy);
    const awaited = queues.filter((q) => q.hasUrgent && !q.name.endsWith('offline'));
    const first = awaited.length > 0 ? awaited : queues;
    const chosen = first.find((q) => q.name === plan.queue);
    expect(chosen?.oldestId).toBe(Math.min(...first.map((q) => q.oldestId)));
  });
});

test('an invoice that is not offline is sealed on the day that it came, and early only near midnight', () => {
  holds(queue, policy, (given, policy) => {
    const queue = { ...given, count: 1, hasUrgent: false };
    const { atMs } = planSeal([queue], 1, policy);
    if (!queue.name.endsWith('offline')) expect(warsawDate(atMs)).toBe(warsawDate(queue.oldestAtMs));
    if (atMs < queue.oldestAtMs + policy.windowMs) expect(warsawDate(atMs + 180_000)).not.toBe(warsawDate(atMs));
  });
});

test('an urgent queue takes only every other open from one that is overdue', () => {
  const old = { name: 'FA(2)', count: 1, oldestId: 1, oldestAtMs: MIDNIGHTS[0], hasUrgent: false };
  const urgent = { name: 'FA(3)', count: 1, oldestId: 2, oldestAtMs: MIDNIGHTS[0] + 1, hasUrgent: true };
  const next = (afterMs, lastQueue) =>
    planSeal([old, urgent], MIDNIGHTS[0] + afterMs, { invoicesMax: 10, windowMs: 0, flushThrough: 0, lastQueue }).queue;
  expect([next(60_000, 'FA(3)'), next(3_600_000, 'FA(2)'), next(3_600_000, 'FA(3)')]).toEqual([
    'FA(3)',
    'FA(3)',
    'FA(2)',
  ]);
});

test('what was asked for goes at once, and a piece of a failing batch waits its turn even if urgent', () => {
  const waiting = { name: 'FA(3)', count: 1, oldestId: 7, oldestAtMs: MIDNIGHTS[0], hasUrgent: false };
  const rules = { invoicesMax: 10, windowMs: 60_000, flushThrough: 7, piecesAtMs: MIDNIGHTS[0] + 9 };
  expect(planSeal([waiting], MIDNIGHTS[0], rules)).toEqual({ queue: 'FA(3)', reason: 'requested' });
  expect(planSeal([{ ...waiting, name: 'FA(3)#1a', hasUrgent: true }], MIDNIGHTS[0], rules)).toEqual({
    atMs: rules.piecesAtMs,
  });
});
