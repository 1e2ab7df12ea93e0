import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_LIMITS } from '@ksef-pipeline/ksef/limits';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Budgets } from './budgets.ts';

const NOW_MS = 1_800_000_000_000;
const AT_ONCE = { waitMaxMs: 0, signal: new AbortController().signal };

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'budgets-'));
  const clock = { ...systemClock, nowMs: () => NOW_MS };
  const ledger = await openSqliteLedger({ path: join(folder, 'ledger.sqlite'), environment: 'test', clock });
  onTestFinished(() => ledger.close().then(() => rmSync(folder, { recursive: true })));
  const budgets = new Budgets(ledger, clock);
  return { ledger, write: vi.spyOn(ledger, 'write'), of: (context) => budgets.of(context, () => DEFAULT_LIMITS) };
}

test('callers who come together share a transaction, and get no more places than the window has', async () => {
  const { of, write } = await setUp();
  const places = await Promise.all(Array.from({ length: 70 }, (_, nth) => of(`${nth}`).take('anonymous', AT_ONCE)));
  expect(places.map((place) => 'finish' in place)).toEqual([...Array(60).fill(true), ...Array(10).fill(false)]);
  expect(places[69].resumeAtMs).toBeGreaterThan(NOW_MS + 1000);
  expect(await of('late').take('anonymous', AT_ONCE)).toEqual(places[69]);
  expect(write).toHaveBeenCalledOnce();
});

test('a failed transaction fails its callers, and not the next', async () => {
  const { of, write } = await setUp();
  write.mockRejectedValueOnce(new Error('disk full'));
  const failed = await Promise.allSettled([of('a').take('anonymous', AT_ONCE), of('b').take('anonymous', AT_ONCE)]);
  expect(failed).toMatchObject(Array(2).fill({ reason: { message: 'disk full' } }));
  expect(await of('a').take('anonymous', AT_ONCE)).toHaveProperty('finish');
});

test("a place taken in the caller's transaction counts only if that commits", async () => {
  const { of, ledger } = await setUp();
  const budget = of('a');
  const fill = async (tx) => {
    for (let nth = 0; nth < DEFAULT_LIMITS.rates.invoiceSend.perSecond; nth++) await budget.takeIn(tx, 'invoiceSend');
  };
  await expect(ledger.write((tx) => fill(tx).then(() => Promise.reject(new Error('undone'))))).rejects.toThrow();
  expect(await budget.waitMs('invoiceSend')).toBe(0);
  await ledger.write(fill);
  expect(await budget.take('invoiceSend', AT_ONCE)).toHaveProperty('resumeAtMs');
});
