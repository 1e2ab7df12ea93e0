import fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyNeeded, nextCallAtMs, nextPacedCallAtMs, pacingGapMs } from './rate-window.ts';
import { HOUR_MS } from './time-units.ts';

const OPENS = { perSecond: 10, perMinute: 20, perHour: 60 };
const count = (max) => fc.oneof({ weight: 9, arbitrary: fc.integer({ min: 1, max }) }, fc.constant(Infinity));
const limits = fc.record({ perSecond: count(10), perMinute: count(30), perHour: count(80) });
const idles = fc.array(fc.oneof(fc.constant(0), fc.nat(2000), fc.nat(400_000)), { minLength: 100, maxLength: 200 });

/** A caller that idles, and then calls as soon as the rule lets it, knowing only the history that is said to be needed. */
function play(rule, limit, idlesMs) {
  const calls = [];
  const waits = [];
  let nowMs = 10 * HOUR_MS;
  for (const idleMs of idlesMs) {
    nowMs += idleMs;
    const needed = historyNeeded(limit);
    const known = calls.filter((atMs) => atMs > nowMs - needed.spanMs).slice(0, needed.calls);
    waits.push(Math.max(0, rule(known, limit) - nowMs));
    nowMs += waits.at(-1);
    calls.unshift(nowMs);
  }
  return { calls, waits };
}

const mostWithin = (calls, windowMs) =>
  Math.max(...calls.map((endMs) => calls.filter((atMs) => atMs <= endMs && atMs >= endMs - windowMs).length));

test.for([nextCallAtMs, nextPacedCallAtMs])('no sliding window ever holds more than its limit', (rule) => {
  const property = fc.property(limits, idles, (limit, idlesMs) => {
    const { calls } = play(rule, limit, idlesMs);
    expect(mostWithin(calls, 1000)).toBeLessThanOrEqual(limit.perSecond);
    expect(mostWithin(calls, 60_000)).toBeLessThanOrEqual(limit.perMinute);
    expect(mostWithin(calls, HOUR_MS)).toBeLessThanOrEqual(limit.perHour);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('however the opens are spent, the next is never more than one gap away', () => {
  const property = fc.property(idles, (idlesMs) => {
    expect(Math.max(...play(nextPacedCallAtMs, OPENS, idlesMs).waits)).toBeLessThanOrEqual(pacingGapMs(60) + 0.001);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a greedy caller gets a burst of a sixth, and then all of every hour', () => {
  const { calls, waits } = play(nextPacedCallAtMs, OPENS, Array(240).fill(0));
  expect(waits.findIndex((waitMs) => waitMs > 1)).toBe(10);
  expect(calls[0] - calls.at(-1)).toBeLessThan(4 * HOUR_MS);
});

test('a limit of zero lets nothing through', () => {
  expect(nextCallAtMs([], { ...OPENS, perHour: 0 })).toBe(Infinity);
});
