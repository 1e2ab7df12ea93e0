import { hash } from 'node:crypto';
import {
  missingDownloadFiles,
  purgeDownloads,
  restoreDownloadFile,
  verifyDownloadFile,
} from '@ksef-pipeline/engine/sync/archived';
import { keepSyncing } from '@ksef-pipeline/engine/sync/schedule';
import { downloadQuery, findDownload, searchDownloads } from '@ksef-pipeline/engine/sync/search';
import { readSyncState } from '@ksef-pipeline/engine/sync/sync';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { MINUTE_MS, type Rig, SELLER, simulate } from './rig.ts';
import { announced, creeping, numbersOf, plantPurchases, startDownloader } from './sync-rig.ts';

const NO_429 = { own: 0, injected: 0, early: 0 };

async function schedule(rig: Rig, options = {}, nodeOptions = {}) {
  const node = await startDownloader(rig, nodeOptions);
  const given = { archive: node.archive, everyMs: 1, roles: ['buyer'], from: '2027-01-01', backfillAtNight: false };
  node.engine.coordinator.offer('sync', (term) => keepSyncing(node.engine, SELLER, { ...given, ...options }, term));
  return node;
}

test('takes a few one by one and more by export, each once and byte for byte', () =>
  simulate({}, async (rig) => {
    const node = await startDownloader(rig);
    const few = plantPurchases(rig, 3);
    expect(await node.sync('buyer')).toMatchObject({ downloaded: 3, error: null });
    expect(rig.simulator.summary().calls).toMatchObject({ invoiceDownload: 3 });
    expect(rig.simulator.summary().calls.invoiceExport).toBeUndefined();
    const more = plantPurchases(rig, 30);
    await rig.clock.sleep(1000);
    expect((await node.sync('buyer')).downloaded).toBe(30);
    expect((await node.sync('buyer')).downloaded).toBe(0);
    expect(rig.simulator.summary().calls).toMatchObject({ invoiceDownload: 3, invoiceExport: 1 });
    expect(await announced(node)).toEqual(numbersOf([...few, ...more]));
    for (const planted of [few[1], more[7]]) {
      const { download, readXml } = await findDownload(node.ledger, planted.ksefNumber);
      expect(Date.parse(download.received_at)).toBe(planted.decidedAtMs);
      expect(hash('sha256', await creeping(rig, () => readXml(node.store)), 'base64')).toBe(planted.hash);
    }
  }));

test('crosses more than the longest range of dates, and goes back when asked for earlier days', () =>
  simulate({}, async (rig) => {
    const [older, ...newer] = ['2026-03-01', '2026-07-01', '2026-12-30'].flatMap((day) =>
      plantPurchases(rig, 1, { atMs: Date.parse(day) }),
    );
    const node = await startDownloader(rig);
    await node.sync('buyer', { from: '2026-04-01' });
    expect(await announced(node)).toEqual(numbersOf(newer));
    await node.sync('buyer', { from: '2026-02-01' });
    expect(await announced(node)).toEqual(numbersOf([...newer, older]));
  }));

test('does not pass an invoice that becomes visible late', () =>
  simulate({ simulator: { highWaterMarkLagMs: MINUTE_MS } }, async (rig) => {
    const late = plantPurchases(rig, 2, { visibleAfterMs: 20 * MINUTE_MS });
    await rig.clock.sleep(1000);
    const prompt = plantPurchases(rig, 2);
    await rig.clock.sleep(5 * MINUTE_MS);
    const node = await startDownloader(rig);
    expect((await node.sync('buyer')).downloaded).toBe(0);
    await rig.clock.sleep(20 * MINUTE_MS);
    await node.sync('buyer');
    expect(await announced(node)).toEqual(numbersOf([...late, ...prompt]));
  }));

test('keeps one row for an invoice in two roles, and for two runs side by side', () =>
  simulate({}, async (rig) => {
    const planted = rig.simulator.plant(Array.from({ length: 300 }, () => rig.xml({ buyerNip: SELLER })));
    await rig.clock.sleep(1000);
    const [one, other] = [await startDownloader(rig), await startDownloader(rig)];
    const results = await Promise.all([one.sync('buyer'), other.sync('buyer'), other.sync('seller')]);
    expect(results.reduce((sum, result) => sum + result.downloaded, 0)).toBe(300);
    expect((await announced(one)).sort()).toEqual(numbersOf(planted).sort());
    const { downloads } = await creeping(rig, () => searchDownloads(one.ledger, downloadQuery.parse({ limit: 1000 })));
    expect(downloads.map((download) => download.roles.join())).toEqual(Array(300).fill('seller,buyer'));
  }));

test('survives failed exports, damaged parts, lost replies and a foreign 429', () =>
  simulate({ simulator: { exportPartBytes: 2000 } }, async (rig) => {
    const planted = plantPurchases(rig, 60);
    const faults = { export_failed: 2, export_part_corrupt: 12, fail_after: 2, foreign_429: 1 };
    for (const [name, count] of Object.entries(faults)) {
      rig.simulator.setFault(name, { count, ...(/^f/.test(name) && { operation: 'export' }) });
    }
    await rig.clock.sleep(1000);
    const node = await startDownloader(rig);
    expect((await node.sync('buyer')).error).toBeNull();
    expect(await announced(node)).toEqual(numbersOf(planted));
    expect(rig.simulator.summary()).toMatchObject({ faultsFired: faults, throttled: { own: 0, early: 0 } });
  }));

test('orders an export when single downloads keep failing', () =>
  simulate({}, async (rig) => {
    const planted = plantPurchases(rig, 2);
    rig.simulator.setFault('fail_before', { operation: 'download' });
    const node = await startDownloader(rig);
    expect((await node.sync('buyer')).error).toBeNull();
    expect(await announced(node)).toEqual(numbersOf(planted));
    expect(rig.simulator.faultsFired('fail_before')).toBeGreaterThan(0);
  }));

test('keeps its place while the archive or KSeF is away, and names a missing permission', () =>
  simulate({}, async (rig) => {
    const planted = plantPurchases(rig, 20);
    let isAway = true;
    const onPut = () => {
      if (isAway) throw new Error('The archive is away');
    };
    const node = await startDownloader(rig, { onPut });
    await expect(node.sync('buyer')).rejects.toThrow('The archive is away');
    isAway = false;
    rig.simulator.setFault('outage');
    expect(await node.sync('buyer')).toMatchObject({ downloaded: 0, error: expect.stringContaining('503') });
    rig.simulator.clearFaults();
    await node.sync('buyer');
    expect(await announced(node)).toEqual(numbersOf(planted));

    rig.simulator.grantToken({ credential: `token-${SELLER}`, permissions: ['InvoiceWrite'] });
    expect((await (await startDownloader(rig)).sync('buyer')).error).toContain('InvoiceRead');
  }));

test('owes an invoice that KSeF lists and does not give, and holds up no other', () =>
  simulate({}, async (rig) => {
    const bodies = [1, 2, 3].map(() => rig.xml());
    const [first, odd, last] = rig.simulator.plant(bodies);
    const onStep = (step: string) => {
      if (step === `before GET /v2/invoices/ksef/${first.ksefNumber}`) rig.simulator.alter(odd.ksefNumber);
    };
    const node = await startDownloader(rig, { onStep });
    await node.sync('seller');
    expect(await announced(node)).toEqual(numbersOf([first, last]));
    expect((await readSyncState(node.ledger)).owed).toEqual([{ context: SELLER, count: 1 }]);
    rig.simulator.alter(odd.ksefNumber, bodies[1]);
    await node.sync('seller');
    expect(await announced(node)).toEqual(numbersOf([first, last, odd]));
    expect((await readSyncState(node.ledger)).owed).toEqual([]);
  }));

test("leaves a fifth of the hour's exports to sending, however many roles run", () =>
  simulate({ simulator: { queryInvoicesMax: 12 } }, async (rig) => {
    rig.simulator.plant(
      Array.from({ length: 200 }, () => rig.xml({ buyerNip: SELLER })),
      { atMs: rig.clock.nowMs() - HOUR_MS },
    );
    const node = await schedule(rig, { roles: ['seller', 'buyer'] });
    await rig.clock.sleep(50 * MINUTE_MS);
    expect(rig.simulator.summary().calls.invoiceExport).toBe(16);
    expect(await node.engine.connections.get(SELLER).budget.waitMs('invoiceExport')).toBe(0);
  }));

test('runs no more often than every 15 minutes, restarts included', () =>
  simulate({}, async (rig) => {
    for (let restarts = 0; restarts < 10; restarts++) {
      const node = await schedule(rig);
      await rig.clock.sleep(7 * MINUTE_MS);
      await node.kill();
    }
    expect(rig.simulator.summary().calls.invoiceMetadata).toBe(5);
  }));

test("keeps a backfill to the night, uses the night's limits, and then runs by day", () =>
  simulate({ start: '2027-01-05T17:00:00Z', simulator: { queryInvoicesMax: 12, nightLimitFactor: 3 } }, async (rig) => {
    plantPurchases(rig, 280, { atMs: rig.clock.nowMs() - HOUR_MS });
    const node = await schedule(rig, { backfillAtNight: true, everyMs: 6 * HOUR_MS });
    await rig.clock.sleep(119 * MINUTE_MS);
    expect(rig.simulator.summary().calls.invoiceMetadata).toBeUndefined();
    await rig.clock.sleep(30 * MINUTE_MS);
    expect(await announced(node)).toHaveLength(280);
    expect(rig.simulator.summary().calls.invoiceExport).toBeGreaterThan(20);
    await rig.clock.sleep(11 * HOUR_MS);
    plantPurchases(rig, 1);
    await rig.clock.sleep(HOUR_MS);
    expect(await announced(node)).toHaveLength(281);
    expect(rig.simulator.summary().throttled).toEqual(NO_429);
  }));

test('pauses an unfinished backfill at dawn', () =>
  simulate(
    { start: '2027-01-05T04:30:00Z', simulator: { queryInvoicesMax: 12, exportMs: 5 * MINUTE_MS } },
    async (rig) => {
      plantPurchases(rig, 120, { atMs: rig.clock.nowMs() - HOUR_MS });
      const node = await schedule(rig, { backfillAtNight: true });
      await rig.clock.sleep(40 * MINUTE_MS);
      const atDawn = await announced(node);
      expect(atDawn.length).toBeGreaterThan(0);
      await rig.clock.sleep(13 * HOUR_MS);
      expect(await announced(node)).toEqual(atDawn);
      await rig.clock.sleep(3 * HOUR_MS);
      expect(await announced(node)).toHaveLength(120);
    },
  ));

test('is verified, restored and purged from the archive alone', () =>
  simulate({}, async (rig) => {
    for (const day of ['2027-01-02', '2027-01-03']) plantPurchases(rig, 8, { atMs: Date.parse(day) });
    const node = await startDownloader(rig);
    await node.sync('buyer');
    const empty = await rig.start({ ledger: 'empty' });
    const all = ({ ledger }) => creeping(rig, () => searchDownloads(ledger, downloadQuery.parse({})));
    const storage = { ledger: node.ledger, archive: node.store };
    const real = (work) => creeping(rig, work);

    const { keys } = await real(() => purgeDownloads(storage, { before: '2027-02-01', dryRun: true }));
    for (const key of keys.sort()) {
      const bytes = await node.archive.get(key);
      expect(await real(() => verifyDownloadFile(key, bytes))).toEqual({ invoices: 8, problems: [] });
      expect((await verifyDownloadFile(key, bytes.subarray(1))).problems).toHaveLength(1);
      for (const invoices of [8, 0]) {
        expect(await real(() => restoreDownloadFile(empty, key, bytes))).toEqual({ invoices, problems: [] });
      }
    }
    expect(await all(empty)).toEqual(await all(node));
    expect(await announced(empty)).toEqual([]);

    const purged = await real(() => purgeDownloads(storage, { before: '2027-01-03', dryRun: false }));
    expect(purged).toEqual({ invoices: 8, keys: [keys[0]] });
    expect((await node.sync('buyer')).downloaded).toBe(0);
    expect((await all(node)).downloads).toHaveLength(8);
    await real(() => node.store.delete(keys[1]));
    expect(await real(() => missingDownloadFiles(storage))).toEqual([keys[1]]);
  }));
