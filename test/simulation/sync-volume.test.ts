import { expect, test } from 'vitest';
import { MINUTE_MS, simulate } from './rig.ts';
import { announced, numbersOf, plantPurchases, startDownloader } from './sync-rig.ts';

/** SYNC_INVOICES=200000 is the full run. A smaller one shrinks the exports too, so that it needs as many of them. */
const COUNT = Number(process.env.SYNC_INVOICES ?? 4000);
const PER_EXPORT = Math.min(10_000, COUNT / 20);

test(
  `${COUNT} invoices sync under production's limits, through kills, with no 429, gap or repeat`,
  async () => {
    const simulator = { queryInvoicesMax: PER_EXPORT, exportPartBytes: PER_EXPORT * 100, exportMs: 40_000 };
    await simulate({ simulator }, async (rig) => {
      const planted: string[] = [];
      while (planted.length < COUNT) {
        planted.push(...numbersOf(plantPurchases(rig, COUNT / 40)));
        await rig.clock.sleep(MINUTE_MS);
      }
      const startMs = rig.clock.nowMs();
      // Each process dies at its nth step of this kind: while an export runs, is fetched, or is half stored.
      const deaths = [
        [/^during GET .*exports/, 3],
        [/^during GET .*export-parts/, 5],
        [/^put$/, 3],
        [/^after POST .*exports/, 2],
        [/^write after put$/, 4],
        [/^put$/, Math.ceil(PER_EXPORT / 250) + 9],
      ] as const;
      for (const [pattern, nth] of deaths) {
        let [seen, hasPut] = [0, false];
        const onStep = (step: string, { kill }) => {
          const name = step === 'before write' && hasPut ? 'write after put' : step;
          hasPut = step === 'put';
          if (pattern.test(name) && ++seen === nth) kill();
        };
        const node = await startDownloader(rig, { onStep, onPut: (self) => onStep('put', self) });
        await expect(node.sync('buyer')).rejects.toThrow('Killed');
        await node.kill();
      }
      const node = await startDownloader(rig);
      expect((await node.sync('buyer')).error).toBeNull();

      const stored = await node.ledger.db.selectFrom('downloads').select(['ksef_number', 'bundle']).execute();
      expect(stored.map((row) => row.ksef_number)).toEqual(planted);
      expect(stored.filter((row) => row.bundle === null)).toEqual([]);
      expect(await announced(node)).toEqual(planted);
      const { throttled, calls } = rig.simulator.summary();
      expect(throttled).toEqual({ own: 0, injected: 0, early: 0 });
      // More than an hour's worth, so the limit was in play.
      expect(calls.invoiceExport).toBeGreaterThan(20);
      if (process.env.SYNC_INVOICES) console.log({ calls, virtualMinutes: (rig.clock.nowMs() - startMs) / MINUTE_MS });
    });
  },
  Math.max(120_000, COUNT * 5),
);
