import { findOriginals } from '@ksef-pipeline/engine/reconcile/originals';
import { reconcile } from '@ksef-pipeline/engine/reconcile/reconcile';
import { readReconciliations } from '@ksef-pipeline/engine/reconcile/report';
import { keepReconciling } from '@ksef-pipeline/engine/reconcile/schedule';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { event, MINUTE_MS, type Rig, SELLER, simulate } from './rig.ts';
import { creeping, numbersOf, plantPurchases, SUPPLIER, startDownloader } from './sync-rig.ts';

const NONE = { missing_in_ksef: 0, hash_differs: 0, status_differs: 0, never_sent: 0 };
const SELF_BILLED = { sellerNip: SUPPLIER, buyerNip: SELLER, selfBilling: true };

async function compare(rig: Rig, node, options = {}) {
  const found: [string, string][] = [];
  const onDifferences = async (some) => {
    found.push(...some.map((one) => [one.adopted ? 'adopted' : one.kind, one.ksef_number]));
  };
  const given = { from: '2027-01-05', to: '2027-01-05', adopt: false, signal: node.dead, onDifferences, ...options };
  const [result] = await creeping(rig, () => reconcile(node.engine, [SELLER], given));
  return { ...result, found: found.sort() };
}

test.each([
  ['one query', 10, 10_000],
  ['metadata-only exports', 300, 120],
])('finds each kind of planted difference, and nothing else, by %s', (_, count, queryInvoicesMax) =>
  simulate({ simulator: { queryInvoicesMax } }, async (rig) => {
    const node = await startDownloader(rig);
    const sent = await node.send([...rig.inputs(count), ...rig.inputs(2, {}, SELF_BILLED)]);
    const refusedXml = rig.xml();
    rig.simulator.setFault('invoice_rejected', { probability: 1 });
    await node.send([event({ xml: refusedXml })]);
    rig.simulator.clearFaults();
    plantPurchases(rig, 3);
    rig.simulator.plant([rig.xml({ buyerNip: SUPPLIER, selfBilling: true })], { context: SUPPLIER });
    await rig.clock.sleep(MINUTE_MS);
    const agreed = { matched: count + 2, too_recent: 0, issued_by_buyers: 1, differences: NONE, found: [] };
    expect(await compare(rig, node)).toMatchObject(agreed);

    const [dropped, altered, droppedSelfBilled] = [sent[1], sent[count - 1], sent[count]].map((one) => one.ksef_number);
    rig.simulator.drop(dropped);
    rig.simulator.drop(droppedSelfBilled);
    rig.simulator.alter(altered);
    const [stranger, refused] = numbersOf(rig.simulator.plant([rig.xml(), refusedXml]));
    const [selfBilled] = numbersOf(rig.simulator.plant([rig.xml(SELF_BILLED)], { context: SELLER }));
    await rig.clock.sleep(MINUTE_MS);
    const { found, differences } = await compare(rig, node);
    expect(found).toEqual(
      [
        ['missing_in_ksef', dropped],
        ['missing_in_ksef', droppedSelfBilled],
        ['hash_differs', altered],
        ['status_differs', refused],
        ['never_sent', stranger],
        ['never_sent', selfBilled],
      ].sort(),
    );
    expect(await readReconciliations(node.ledger)).toMatchObject([{ context: SELLER, differences }]);
    const { calls, throttled } = rig.simulator.summary();
    expect([calls.invoiceExport ?? 0, throttled.own]).toEqual([count > 250 ? 6 : 0, 0]);
    expect(await compare(rig, node, { from: '2027-01-01', to: '2027-01-04' })).toMatchObject({ matched: 0, found: [] });
  }),
);

test('judges nothing past the high-water mark, nor what is on its way', () =>
  simulate({ simulator: { highWaterMarkLagMs: 10 * MINUTE_MS } }, async (rig) => {
    const node = await startDownloader(rig);
    const xml = rig.xml();
    rig.simulator.plant([xml]);
    await rig.clock.sleep(HOUR_MS);
    await node.send(rig.inputs(15));
    await node.record([event({ xml })]);
    expect(await compare(rig, node)).toMatchObject({ matched: 0, too_recent: 16, differences: NONE });
    await rig.clock.sleep(20 * MINUTE_MS);
    expect(await compare(rig, node)).toMatchObject({ matched: 16, too_recent: 0, differences: NONE });
  }));

test('reports many lost invoices without a download for each', () =>
  simulate({}, async (rig) => {
    const node = await startDownloader(rig);
    for (const { ksef_number } of await node.send(rig.inputs(80))) rig.simulator.drop(ksef_number);
    await rig.clock.sleep(2 * HOUR_MS);
    expect((await compare(rig, node)).differences).toEqual({ ...NONE, missing_in_ksef: 80 });
    expect(rig.simulator.summary().calls.invoiceDownload).toBe(10);
  }));

test('adopts what other software sent, so that its bytes and numbers are duplicates here', () =>
  simulate({}, async (rig) => {
    const advance = (xml: string) => xml.replace('<RodzajFaktury>KOR<', '<RodzajFaktury>KOR_ZAL<');
    const correction = { number: 'KOR/1', corrects: { number: 'FV/0' } };
    const bodies = [rig.xml({ number: 'A/1' }), advance(rig.xml(correction))];
    expect(bodies[1]).toContain('KOR_ZAL');
    const planted = numbersOf(rig.simulator.plant(bodies));
    const node = await startDownloader(rig);
    const adopting = await compare(rig, node, { adopt: true });
    expect(adopting).toMatchObject({ adopted: 2, differences: NONE, found: planted.map((one) => ['adopted', one]) });
    expect(await compare(rig, node, { adopt: true })).toMatchObject({ matched: 2, adopted: 0, differences: NONE });

    const rivals = [rig.xml({ number: 'A/1' }), advance(rig.xml(correction))];
    const outcomes = await node.send([...bodies, ...rivals].map((xml) => event({ xml })));
    expect(outcomes.map((one) => one.ksef_number ?? one.error.code)).toEqual([
      ...planted,
      'duplicate_number',
      'duplicate_number',
    ]);
    expect(rig.simulator.sessions().filter((session) => !session.isPlanted)).toEqual([]);
  }));

test('runs on its schedule, and leaves the last result for the metrics', () =>
  simulate({}, async (rig) => {
    const node = await startDownloader(rig);
    const schedule = { everyMs: 24 * HOUR_MS, days: 7 };
    node.engine.coordinator.offer('reconcile', (term) => keepReconciling(node.engine, schedule, term));
    await rig.clock.sleep(HOUR_MS);
    rig.simulator.plant([rig.xml()]);
    await rig.clock.sleep(22 * HOUR_MS);
    expect(await readReconciliations(node.ledger)).toMatchObject([{ differences: NONE }]);
    await rig.clock.sleep(3 * HOUR_MS);
    expect(await readReconciliations(node.ledger)).toMatchObject([{ differences: { never_sent: 1 } }]);
  }));

test('settles 440s whose originals lie in 100 sessions with one export', () =>
  simulate({}, async (rig) => {
    const bodies = Array.from({ length: 100 }, () => rig.xml());
    const planted = numbersOf(bodies.flatMap((body) => rig.simulator.plant([body])));
    const node = await startDownloader(rig);
    const inputs = [rig.xml({ number: 'FV/1' }), ...bodies.slice(1)].map((xml) => event({ xml }));
    const outcomes = await node.send(inputs);
    expect(outcomes.map((one) => one.ksef_number ?? one.status)).toEqual(['conflict', ...planted.slice(1)]);
    const { invoiceExport, invoiceDownload = 0 } = rig.simulator.summary().calls;
    expect([invoiceExport, invoiceDownload]).toEqual([1, 0]);
  }));

test('finds originals from many sessions and months in a few exports', () =>
  simulate({ simulator: { queryInvoicesMax: 40 } }, async (rig) => {
    const originals = ['2026-06-01', '2026-12-01'].flatMap((day) =>
      Array.from(
        { length: 35 },
        (_, n) => rig.simulator.plant([rig.xml()], { atMs: Date.parse(day) + n * MINUTE_MS })[0],
      ),
    );
    originals.push(...rig.simulator.plant([rig.xml(SELF_BILLED)], { context: SELLER }));
    const node = await startDownloader(rig);
    const setup = {
      core: node.engine.core,
      context: SELLER,
      ksef: node.engine.connections.get(SELLER).ksef,
      signal: node.dead,
    };
    const ask = (call) => call({ signal: node.dead, waitMaxMs: MINUTE_MS });
    const unknown = [`${SELLER}-20261201-000000000000-00`, 'not a number'];
    const found = await findOriginals(setup, ask, [...numbersOf(originals), ...unknown]);
    expect([...found.values()].map(({ ksefNumber, hash }) => [ksefNumber, hash]).sort()).toEqual(
      originals.map(({ ksefNumber, hash }) => [ksefNumber, hash]).sort(),
    );
    expect(rig.simulator.summary().calls.invoiceExport).toBe(3);

    rig.simulator.setFault('outage');
    expect((await findOriginals(setup, ask, numbersOf(originals))).size).toBe(0);
  }));
