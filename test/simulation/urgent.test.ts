import { followLatarnia } from '@ksef-pipeline/engine/outcome/latarnia';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { certify, newKey } from '../../libs/ksef/test/certificates.ts';
import { audit, CLEAN } from './audit.ts';
import { event, MINUTE_MS, simulate } from './rig.ts';

const URGENT = { urgent: true };
const FALLBACK = { urgent: true, offline_fallback: true };
const seller = { offlineCertificate: certify(newKey('ec')) };
const SCALE = Number(process.env.SIMULATION_SCALE ?? 100);

test('one warm session serves urgent invoices, is renewed before it expires, and is closed with its UPO on shutdown', () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ latencyMaxMs: 0 });
    const outcomes = [];
    for (let hour = 0; hour < 14; hour++, await rig.clock.sleep(HOUR_MS)) {
      const startedAtMs = rig.clock.nowMs();
      outcomes.push(...(await node.send(rig.inputs(1, URGENT))));
      // KSeF takes 100 ms here; a login or an open on the way would show.
      if (hour > 0) expect(rig.clock.nowMs() - startedAtMs).toBeLessThan(125);
    }
    expect(outcomes).toMatchObject(Array(14).fill({ status: 'accepted', lane: 'online', invoicing_mode: 'online' }));
    await node.engine.stop(new AbortController().signal);
    const sessions = rig.simulator.sessions();
    expect(sessions).toMatchObject(Array(2).fill({ lane: 'online', code: 200 }));
    const upos = await node.ledger.db.selectFrom('upos').select('session_reference').execute();
    expect(upos.map((upo) => upo.session_reference).sort()).toEqual(
      sessions.map((session) => session.reference).sort(),
    );
  }));

test.for([
  ['online_maintenance', { count: 1 }, 'online'],
  ['send_reply_lost', { count: 1 }, 'online'],
  ['fail_before', { count: 1, operation: 'online_send' }, 'batch'],
  ['fail_before', { operation: 'invoice_status' }, 'online'],
  ['invoice_status', { count: 1, code: 550 }, 'batch'],
  ['foreign_429', { count: 1, operation: 'online_send' }, 'batch'],
])('an urgent invoice is sent once through %s %j, and its lane is %s', ([name, settings, lane]) =>
  simulate({ simulator: { faults: { list_lag: {}, [name]: settings } } }, async (rig) => {
    const node = await rig.start();
    const outcomes = await node.finals(await node.record(rig.inputs(1, URGENT)));
    expect(outcomes).toMatchObject([{ status: 'accepted', lane }]);
    expect(audit(outcomes, rig.simulator)).toEqual(CLEAN);
    expect(rig.simulator.faultsFired(name)).toBeGreaterThan(0);
  }),
);

test('an urgent invoice with an attachment boards a batch at once, ahead of the backlog', () =>
  simulate({ simulator: { sessionInvoicesMax: 5 } }, async (rig) => {
    const node = await rig.start();
    await node.record(rig.inputs(200));
    await rig.clock.sleep(MINUTE_MS);
    const opened = rig.simulator.sessions().length;
    const [outcome] = await node.finals(await node.record(rig.inputs(1, URGENT, { attachmentBytes: 2000 })));
    expect(outcome).toMatchObject({ lane: 'batch', session_reference: rig.simulator.sessions()[opened].reference });
  }));

test('1,000 urgent invoices an hour beside 200,000 bulk ones get their numbers within 2 minutes at p99', () => {
  // Urgent invoices are not scaled down, so they take more than their share of each batch.
  const simulator = { sessionInvoicesMax: 10_000 / SCALE, batchMs: 10_000, keepBodies: false };
  return simulate({ simulator }, async (rig) => {
    const node = await rig.start({ latencyMaxMs: 50 });
    const waitsMs = [];
    const lanes = { online: 0, batch: 0 };
    node.engine.core.events.on('settled', ({ lane, invoices }) => {
      for (const { id } of invoices.filter(({ id }) => arrivals.has(String(id)))) {
        waitsMs.push(rig.clock.nowMs() - arrivals.get(String(id)));
        lanes[lane] += 1;
      }
    });
    const arrivals = new Map();
    let bulkOwed = 0;
    for (let count = 0; count < 1500; count++) {
      const gapMs = -Math.log(1 - rig.random()) * 3600;
      await rig.clock.sleep(gapMs);
      bulkOwed += (gapMs / HOUR_MS) * (200_000 / SCALE);
      await node.record(rig.inputs(Math.floor(bulkOwed)));
      bulkOwed %= 1;
      arrivals.set((await node.record(rig.inputs(1, URGENT)))[0], rig.clock.nowMs());
    }
    await node.finals([...arrivals.keys()]);
    await rig.clock.sleep(1);
    const p99Ms = waitsMs.sort((a, b) => a - b)[Math.floor(waitsMs.length * 0.99)];
    if (process.env.SIMULATION_SCALE) console.log({ p99Ms, lanes, calls: rig.simulator.summary().calls });
    expect(waitsMs).toHaveLength(1500);
    expect(p99Ms).toBeLessThan(2 * MINUTE_MS);
    expect(lanes.online).toBe(360);
    expect(rig.simulator.summary().throttled.own).toBe(0);
  });
});

test('offline invoices have both links and a deadline once recorded, and batches of their own', () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ seller });
    const ids = await node.record([...rig.inputs(2, { offline: true }), ...rig.inputs(1)]);
    const [waiting] = await node.engine.outcomes(ids);
    expect(waiting).toMatchObject({
      status: 'queued',
      verification_url: expect.stringContaining('/invoice/'),
      certificate_url: expect.stringContaining('/certificate/'),
      deadline: expect.stringMatching(/^2027-01-07T/),
    });
    const outcomes = await node.finals(ids);
    expect(outcomes.map((outcome) => outcome.invoicing_mode)).toEqual(['offline', 'offline', 'online']);
    expect(outcomes[0]).toMatchObject({ certificate_url: waiting.certificate_url, deadline: null });
    expect(rig.simulator.sessions()).toHaveLength(2);
  }));

test.for([
  ['the budget is spent', { rateLimits: { invoiceSend: { perHour: 1 } } }, {}, 0, 'offline'],
  ['KSeF is down', {}, { outage: { durationMs: 10 * MINUTE_MS } }, 100, 'offline'],
  ['KSeF is slow, and the attempt in flight keeps its mode', { onlineMs: 20_000 }, {}, 5000, 'online'],
])('offline_fallback gives both links when %s', ([, simulator, faults, withinMs, mode]) =>
  simulate({ simulator }, async (rig) => {
    const node = await rig.start({ seller });
    expect(await node.send(rig.inputs(1, URGENT))).toMatchObject([{ lane: 'online', certificate_url: null }]);
    const heard = [];
    await node.engine.subscribe('till', async (entries) => heard.push(...entries.flatMap((entry) => entry.notices)));
    for (const [name, settings] of Object.entries(faults)) rig.simulator.setFault(name, settings);
    const ids = await node.record(rig.inputs(1, FALLBACK));
    await rig.clock.sleep(withinMs + 1);
    const links = { certificate_url: expect.any(String), verification_url: expect.any(String) };
    expect(heard).toMatchObject([{ outcome: { ...links, ksef_number: null, deadline: expect.any(String) } }]);
    expect(await node.finals(ids)).toMatchObject([{ status: 'accepted', invoicing_mode: mode }]);
  }),
);

test('a technical correction goes online, waits for that budget, and is taken only for an offline invoice that KSeF rejected', () =>
  simulate({ simulator: { rateLimits: { invoiceSend: { perHour: 1 } } } }, async (rig) => {
    const node = await rig.start();
    const ids = await node.record(rig.inputs(2, { offline: true }));
    rig.simulator.setFault('invoice_rejected', { hashes: [(await node.engine.outcomes(ids))[0].hash] });
    const [rejected, accepted] = await node.finals(ids);
    const corrections = await node.send([
      event({ xml: rig.xml({ number: rejected.invoice_number }), corrects_hash: rejected.hash }),
      event({ xml: rig.xml(), corrects_hash: accepted.hash }),
    ]);
    expect(corrections).toMatchObject([
      { status: 'accepted', lane: 'online', invoicing_mode: 'offline' },
      { status: 'rejected', lane: 'online', error: { code: '21167' } },
    ]);
    expect(rig.simulator.summary().throttled.own).toBe(0);
  }));

test('an announced failure moves the deadline, and is remembered while Latarnia is down', () =>
  simulate({ start: '2027-01-07T08:00:00Z' }, async (rig) => {
    const node = await rig.start({ contexts: [] });
    const ids = await node.record(rig.inputs(1));
    const deadline = async () => (await node.engine.outcomes(ids))[0].deadline.slice(0, 10);
    node.engine.coordinator.offer('latarnia', (term) =>
      followLatarnia(node.engine.core, 'http://127.0.0.1/latarnia', term),
    );
    await rig.clock.sleep(30 * HOUR_MS);
    expect(await deadline()).toBe('2027-01-08');
    expect((await node.engine.status()).deadlines).toMatchObject({ at_risk: 1, overdue: 0 });
    rig.simulator.announce([{ category: 'FAILURE', startMs: rig.clock.nowMs() - HOUR_MS, endMs: rig.clock.nowMs() }]);
    await rig.clock.sleep(10 * MINUTE_MS);
    rig.simulator.setFault('latarnia_down');
    await rig.clock.sleep(HOUR_MS);
    expect(await deadline()).toBe('2027-01-19');
    expect((await node.engine.status()).deadlines).toMatchObject({ at_risk: 0, overdue: 0 });
  }));
