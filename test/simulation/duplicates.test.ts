import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { event, SELLER, simulate } from './rig.ts';
import { paceExports } from './sync-rig.ts';

const meteredCalls = ({ calls: { anonymous, ...metered } }) =>
  Object.values(metered).reduce((sum, count) => sum + count, 0);

test('10,000 invoices that KSeF holds from one session get their numbers in at most 20 metered calls', () =>
  simulate({}, async (rig) => {
    const bodies = Array.from({ length: 10_000 }, () => rig.xml());
    const originals = rig.simulator.plant(bodies, { context: SELLER });
    const outcomes = await (await rig.start()).send(bodies.map((xml) => event({ xml })));
    expect(outcomes.map((o) => [o.status, o.ksef_number, o.session_reference])).toEqual(
      originals.map((original) => ['accepted', original.ksefNumber, original.session]),
    );
    expect(meteredCalls(rig.simulator.summary())).toBeLessThanOrEqual(20);
  }));

test('originals that lie in many sessions are found by one export', () =>
  simulate({}, async (rig) => {
    const bodies = Array.from({ length: 300 }, () => rig.xml());
    const originals = bodies.flatMap((xml) => rig.simulator.plant([xml], { context: SELLER }));
    await rig.clock.sleep(HOUR_MS);
    const node = await rig.start();
    paceExports(rig, node);
    const outcomes = await node.send(bodies.map((xml, index) => event({ xml: index === 7 ? `${xml} ` : xml })));
    expect(outcomes.map((o) => o.ksef_number ?? o.status)).toEqual(
      originals.map((o) => o.ksefNumber).with(7, 'conflict'),
    );
    expect(rig.simulator.summary().calls.invoiceExport).toBe(1);
    expect(meteredCalls(rig.simulator.summary())).toBeLessThanOrEqual(20);
  }));

test('after a lost ledger, the same bytes are accepted and other bytes conflict, from either lane', () =>
  simulate({}, async (rig) => {
    const inputs = [...rig.inputs(2), ...rig.inputs(2, { urgent: true })];
    const lost = await rig.start();
    const before = await lost.send(inputs);
    await lost.kill();
    const rivals = [1, 3].map((index) => event({ xml: rig.xml({ number: before[index].invoice_number }) }));
    const after = await (await rig.start({ ledger: 'new' })).send([inputs[0], rivals[0], inputs[2], rivals[1]]);
    const conflictWith = ({ ksef_number }) => ({
      status: 'conflict',
      ksef_number: null,
      error: { code: 'duplicate_number', details: { original_ksef_number: ksef_number } },
    });
    expect(after).toMatchObject([
      { status: 'accepted', ksef_number: before[0].ksef_number },
      conflictWith(before[1]),
      { status: 'accepted', ksef_number: before[2].ksef_number },
      conflictWith(before[3]),
    ]);
  }));

test('once KSeF has shown that a number is taken, only the very bytes that it holds are sent under it', () =>
  simulate({}, async (rig) => {
    const [xml, ...others] = [1, 2, 3].map(() => rig.xml({ number: 'A' }));
    const [original] = rig.simulator.plant([xml], { context: SELLER });
    const outcomes = await (await rig.start()).send([...others, xml].map((one) => event({ xml: one })));
    const conflict = { status: 'conflict', error: { details: { original_ksef_number: original.ksefNumber } } };
    expect(outcomes).toMatchObject([conflict, conflict, { status: 'accepted', ksef_number: original.ksefNumber }]);
    expect(rig.simulator.failed().map(({ hash }) => hash)).toEqual([outcomes[0].hash, original.hash]);
  }));

test('a 440 that names the wrong session is settled by the original number', () =>
  simulate({ simulator: { faults: { duplicate_wrong_session: {} } } }, async (rig) => {
    const xml = rig.xml();
    const [original] = rig.simulator.plant([xml], { context: SELLER });
    const outcomes = await (await rig.start()).send([event({ xml })]);
    expect(outcomes).toMatchObject([{ status: 'accepted', ksef_number: original.ksefNumber }]);
    expect(rig.simulator.summary().calls.invoiceDownload).toBe(1);
  }));

test('an original that cannot be read holds only that invoice, until it can', () => {
  const grant = { credential: `token-${SELLER}`, permissions: ['InvoiceWrite'] };
  return simulate({ simulator: { tokens: [grant], faults: { duplicate_wrong_session: {} } } }, async (rig) => {
    const xml = rig.xml();
    const [original] = rig.simulator.plant([xml], { context: SELLER });
    const node = await rig.start();
    const [held] = await node.send([event({ xml })]);
    expect(held).toMatchObject({ status: 'held', ksef_number: null, error: { code: 'original_unreadable' } });
    expect(await node.send(rig.inputs(1))).toMatchObject([{ status: 'accepted' }]);
    rig.simulator.grantToken({ ...grant, permissions: ['InvoiceWrite', 'InvoiceRead'] });
    await rig.clock.sleep(3 * HOUR_MS);
    expect(await node.engine.outcomes([held.id])).toMatchObject([{ ksef_number: original.ksefNumber }]);
  });
});
