import { afterAll, expect, test } from 'vitest';
import { CLEAN } from './audit.ts';
import { runSeed } from './seeded.ts';

const FIRST = Number(process.env.SIMULATION_SEED ?? 1);
const RUNS = Number(process.env.SIMULATION_RUNS ?? (process.env.SIMULATION_SEED ? 1 : 40));
const totals = {};

test.for(Array.from({ length: RUNS }, (_, index) => FIRST + index))('seed %i passes the audit', async (seed) => {
  const { audit, counts } = await runSeed(seed);
  for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
  expect(audit).toEqual({ ...CLEAN, lost: 0, unheard: [], miscounted: [], errors: [] });
});

test('a seed replays exactly', async () => {
  const [first, second] = [await runSeed(FIRST + 2), await runSeed(FIRST + 2)];
  expect(first.trace.length).toBeGreaterThan(0);
  expect(second).toEqual(first);
});

afterAll(() => {
  if (process.env.SIMULATION_RUNS) console.log(JSON.stringify(totals));
  if (RUNS < 40) return;
  for (const mishap of ['kills', 'freezes', 'ledgerErrors', 'close_reply_lost', 'send_reply_lost', 'fail_after']) {
    expect(totals[mishap], mishap).toBeGreaterThan(0);
  }
});
