import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignDuties } from './assignment.ts';

const sellers = (count: number) => Array.from({ length: count }, (_, index) => `send:${index}`);
const node = (id: string, duties: string[], steady = true) => ({ id, duties, steady, expiresAtMs: 0 });
const ids = fc.uniqueArray(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 8 });

test('gives no node more than an even share, and the same answer in any order', () => {
  const check = (names: string[], count: number) => {
    const assigned = assignDuties(names.map((id) => node(id, sellers(count))));
    expect(assigned.size).toBe(count);
    const loads = names.map((id) => [...assigned.values()].filter((holder) => holder === id).length);
    expect(Math.max(...loads)).toBe(Math.ceil(count / names.length));
    expect(assignDuties(names.toReversed().map((id) => node(id, sellers(count).reverse())))).toEqual(assigned);
  };
  fc.assert(fc.property(ids, fc.integer({ min: 1, max: 60 }), check), { seed: 1, numRuns: 50 });
});

test('gives a duty only to a node that offers it, and to a service before a command', () => {
  const nodes = [node('command', ['send:1', 'send:2'], false), node('service', ['send:1', 'upkeep']), node('idle', [])];
  expect(Object.fromEntries(assignDuties(nodes))).toEqual({
    'send:1': 'service',
    'send:2': 'command',
    upkeep: 'service',
  });
});

test('moves little more than the share of a node that joins', () => {
  const over = (names: string[]) => assignDuties(names.map((id) => node(id, sellers(1000))));
  const [before, after] = [over(['a', 'b', 'c']), over(['a', 'b', 'c', 'd'])];
  const moved = [...after].filter(([duty, id]) => before.get(duty) !== id);
  expect(moved.length).toBeGreaterThanOrEqual(250);
  expect(moved.length).toBeLessThan(320);
});
