import { join } from 'node:path';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import { catchUp } from '@ksef-pipeline/engine/archive/catch-up';
import { restoreLedger } from '@ksef-pipeline/engine/archive/restore';
import { listActions } from '@ksef-pipeline/engine/operate/action-log';
import { actOnInvoices } from '@ksef-pipeline/engine/operate/actions';
import { readInvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
import { fetchInvoiceUpo } from '@ksef-pipeline/engine/operate/invoice-upo';
import { readOverview } from '@ksef-pipeline/engine/operate/overview';
import { searchInvoices } from '@ksef-pipeline/engine/operate/search';
import { actOnSellers } from '@ksef-pipeline/engine/operate/sellers';
import { readSeries } from '@ksef-pipeline/engine/operate/series';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { describe, expect, test } from 'vitest';
import type { Node } from './node.ts';
import { event, MINUTE_MS, SELLER, simulate } from './rig.ts';
import { creeping } from './sync-rig.ts';

const OPERATOR = { who: 'night-shift' };

const act = (node: Node, action, filter, options = {}) =>
  actOnInvoices(node.engine.core, action, filter, { ...OPERATOR, ...options });
const steer = (node: Node, action) => actOnSellers(node.engine.core, action, undefined, OPERATOR);
const statusesOf = async (node: Node, ids: string[]) => (await node.engine.outcomes(ids)).map(({ status }) => status);
const idsOf = (outcomes: { id: string }[]) => outcomes.map(({ id }) => id);
const reasonsOf = ({ skipped }) => Object.fromEntries(skipped.map(({ reason, count }) => [reason, count]));
/** It asks the disk for its free space, and virtual time must stand still meanwhile. */
const overviewOf = ({ engine: { core } }: Node) => core.clock.alone(() => readOverview(core));
const concernsOf = async (node: Node) =>
  (await overviewOf(node)).concerns.map(({ kind, severity }) => `${severity} ${kind}`);
const withSchemaFault = (xml: string) => xml.replace(/(<P_15>\d+)\./, '$1,');

describe('replay', () => {
  test('reopens rejections and never sends an accepted invoice; a dry run says the same and changes nothing', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      await node.send(rig.inputs(3));
      rig.simulator.setFault('invoice_rejected', { probability: 1 });
      const rejected = idsOf(await node.send(rig.inputs(450)));
      rig.simulator.clearFaults();

      const dry = await act(node, 'replay', { seller: SELLER }, { dryRun: true });
      expect((await node.engine.status()).invoices).toMatchObject({ rejected: 450, queued: 0 });
      expect((await listActions(node.ledger)).actions).toEqual([]);
      const real = await act(node, 'replay', { seller: SELLER });
      expect(real).toMatchObject({ matched: 453, done: { queued: 450 } });
      expect(reasonsOf(real)).toEqual({ accepted: 3 });
      expect(dry).toEqual({ ...real, dry_run: true });

      await node.finals(rejected);
      expect(await node.engine.status()).toMatchObject({ invoices: { accepted: 453, rejected: 0 }, unresolved: 0 });
      expect(rig.simulator.accepted()).toHaveLength(453);
      expect(rig.simulator.duplicatesReceived).toBe(0);
      expect((await listActions(node.ledger)).actions).toMatchObject([
        { who: 'night-shift', action: 'replay', selection: { seller: SELLER }, result: { done: { queued: 450 } } },
      ]);
      const { history } = await readInvoiceDetail(node.engine.core, rejected[0]);
      expect(history.map(({ event }) => event)).toEqual([
        'received',
        'rejected',
        'replay',
        'queued',
        'sending',
        'accepted',
      ]);
      expect(history[2].who).toBe('night-shift');
    }));

  test.each(['kafka', 'http'] as const)('inspects an invalid invoice from %s afresh, under its own id', (channel) =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      const inputs = [
        ...rig.inputs(1, { client_ref: 'early' }, { issueDate: '2027-01-06' }),
        event({ xml: withSchemaFault(rig.xml()) }),
      ];
      const ids = await node.engine.record(inputs, { account: 'default', channel });
      expect((await act(node, 'replay', { status: ['invalid'] })).done).toEqual({ invalid: 2 });
      await rig.clock.sleep(24 * HOUR_MS);
      expect((await act(node, 'replay', { status: ['invalid'] })).done).toEqual({ queued: 1, invalid: 1 });
      const [early, broken] = await node.finals(ids);
      expect(early).toMatchObject({ status: 'accepted', client_ref: 'early', hash: rig.simulator.accepted()[0].hash });
      expect(broken.error.code).toBe('schema');
      expect(await node.engine.status()).toMatchObject({ invoices: { accepted: 1, invalid: 1 }, unresolved: 1 });
      expect(await node.engine.record(inputs, { account: 'default', channel })).toEqual(ids);
    }),
  );

  test('does not let an event pass by losing its bad header', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      for (const channel of ['kafka', 'http'] as const) {
        const input = {
          value: Buffer.from(rig.xml()),
          format: 'any',
          headers: { 'ksef-offline': 'yes' },
          source: null,
        };
        await node.engine.record([input], { account: 'default', channel });
      }
      const report = await act(node, 'replay', { error_code: 'bad_event' });
      expect([report.done, reasonsOf(report)]).toEqual([{ invalid: 1 }, { bad_event: 1 }]);
    }));

  test('keeps out an invoice of a seller that its account may not issue for, until it may', () =>
    simulate({}, async (rig) => {
      let bar = { code: 'seller_not_allowed', message: 'Not this seller.', details: null };
      const quota = { bar: () => bar, open: async () => ({ admit: () => undefined, store: async () => {} }) };
      const node = await rig.start({ setup: { quota } });
      const ids = await node.record(rig.inputs(1, { offline: true }));
      expect((await act(node, 'replay', { ids })).done).toEqual({ invalid: 1 });
      expect(reasonsOf(await act(node, 'send_anyway', { ids }))).toEqual({ no_seller: 1 });
      bar = undefined;
      await act(node, 'replay', { ids });
      await node.finals(ids);
      expect((await node.engine.status()).sellers).toMatchObject([
        { context: SELLER, invoices: { accepted: 1, invalid: 0 } },
      ]);
    }));

  test('leaves a dismissed invoice alone unless it is named', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      rig.simulator.setFault('invoice_rejected', { probability: 1 });
      const ids = idsOf(await node.send(rig.inputs(1)));
      rig.simulator.clearFaults();
      expect(await concernsOf(node)).toEqual(['warning unresolved']);
      await act(node, 'dismiss', { unresolved: true });
      expect(await concernsOf(node)).toEqual([]);
      expect(reasonsOf(await act(node, 'replay', { status: ['rejected'] }))).toEqual({ closed: 1 });
      await act(node, 'replay', { ids });
      expect((await node.finals(ids))[0].status).toBe('accepted');
    }));

  test('lifts the guards on corrections and old dates only by release', () =>
    simulate({}, async (rig) => {
      const node = await rig.start({ settings: { issuedNotBefore: '2027-01-01' } });
      await node.send(rig.inputs(1, {}, { number: 'FV/original' }));
      const held = await node.send([
        ...rig.inputs(1, {}, { corrects: { number: 'FV/original' } }),
        ...rig.inputs(1, {}, { issueDate: '2026-12-01' }),
      ]);
      expect(held.map(({ error }) => error.code)).toEqual(['correction_reference', 'issued_too_early']);
      expect(reasonsOf(await act(node, 'replay', { status: ['held'] }))).toEqual({ needs_release: 2 });
      expect((await act(node, 'release', { status: ['held'] })).done).toEqual({ queued: 2 });
      expect(await node.finals(idsOf(held))).toMatchObject(held.map(({ hash }) => ({ status: 'accepted', hash })));
    }));

  test('sends a refused offline invoice anyway, which lets a technical correction follow', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      const xml = rig.xml();
      const refused = await node.send([
        event({ xml: xml.slice(0, xml.indexOf('<Platnosc>')), offline: true }),
        event({ xml: withSchemaFault(rig.xml()) }),
      ]);
      rig.simulator.setFault('invoice_rejected', { hashes: [refused[0].hash] });
      const report = await act(node, 'send_anyway', { status: ['invalid'] });
      expect([report.done, reasonsOf(report)]).toEqual([{ queued: 1 }, { not_invalid_offline: 1 }]);
      expect((await node.finals([refused[0].id]))[0].status).toBe('rejected');
      expect(rig.simulator.failed().map(({ hash }) => hash)).toEqual([refused[0].hash]);
      expect((await node.send([event({ xml, corrects_hash: refused[0].hash })]))[0].status).toBe('accepted');
    }));

  test('publishes outcomes again without sending', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      const accepted = await node.send(rig.inputs(2));
      await node.record(rig.inputs(1));
      let deliver: (announcements) => void;
      const delivered = new Promise<{ notices }[]>((resolve) => {
        deliver = resolve;
      });
      await node.engine.subscribe('late', async (announcements) => deliver(announcements));
      expect(reasonsOf(await act(node, 'republish', { since: '1h' }))).toEqual({ no_outcome: 1 });
      expect((await delivered)[0].notices.map(({ outcome }) => outcome)).toEqual(accepted);
      expect(rig.simulator.sessions()).toHaveLength(1);
    }));
});

describe('cancel', () => {
  test('is final through a redelivery, and lets the waiting rival go', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      const inputs = [...rig.inputs(1, {}, { number: 'FV/same' }), ...rig.inputs(1, {}, { number: 'FV/same' })];
      const [first, rival] = await node.record(inputs);
      expect((await act(node, 'cancel', { ids: [first] })).done).toEqual({ cancelled: 1 });
      const outcomes = await node.send(inputs);
      expect(outcomes).toMatchObject([
        { id: first, status: 'cancelled' },
        { id: rival, status: 'accepted' },
      ]);
      expect(rig.simulator.accepted().map(({ hash }) => hash)).toEqual([outcomes[1].hash]);
    }));

  test('races with sealing, and each invoice is either cancelled or in KSeF', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      await node.send(rig.inputs(1));
      const ids = await node.record(rig.inputs(1000));
      let asked: Promise<void> | undefined;
      const onDone = () => {
        asked ??= node.engine.sendNow();
      };
      const report = await act(node, 'cancel', { ids }, { onDone });
      await asked;
      expect(reasonsOf(report).in_doubt).toBeGreaterThan(0);
      const outcomes = await node.finals(ids);
      const inKsef = new Set(rig.simulator.accepted().map(({ hash }) => hash));
      expect(outcomes.filter(({ status, hash }) => (status === 'cancelled') === inKsef.has(hash))).toEqual([]);
      expect(outcomes.filter(({ status }) => status === 'cancelled')).toHaveLength(report.done.cancelled);
    }));

  test('is refused after an answer that was no verdict, even once a replay has queued the invoice', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      rig.simulator.setFault('invoice_rejected', { probability: 1, code: 499 });
      const held = await node.send(rig.inputs(1));
      expect(held[0].error.code).toBe('unknown_status');
      const ids = idsOf(held);
      expect(reasonsOf(await act(node, 'cancel', { ids }))).toEqual({ in_doubt: 1 });
      await steer(node, 'pause');
      expect((await act(node, 'replay', { ids })).done).toEqual({ queued: 1 });
      expect(reasonsOf(await act(node, 'cancel', { ids }))).toEqual({ in_doubt: 1 });
    }));

  test('is refused after such an answer in a restored ledger too, which has no history', () =>
    simulate({}, async (rig) => {
      const node = await rig.start();
      rig.simulator.setFault('invoice_rejected', { probability: 1, code: 499 });
      const ids = idsOf(await node.send(rig.inputs(1)));
      const restored = await rig.start({ ledger: 'restored', setup: { role: 'reader' } });
      const archive = directoryStore(join(rig.folder, 'archive'));
      await creeping(rig, () => catchUp({ ledger: node.ledger, archive }, { pruneByMs: 0 }));
      await creeping(rig, () => restoreLedger({ ledger: restored.ledger, archive }));
      expect(reasonsOf(await act(restored, 'cancel', { ids }))).toEqual({ in_doubt: 1 });
    }));

  test('needs a selection', () =>
    simulate({}, async (rig) => {
      await expect(act(await rig.start(), 'cancel', { unresolved: false })).rejects.toThrow('Choose the invoices');
    }));
});

test('a pause holds both lanes and warns of the deadline, and a resume sends it all', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    await steer(node, 'pause');
    const ids = await node.record([...rig.inputs(2), ...rig.inputs(1, { urgent: true })]);
    expect(await concernsOf(node)).toEqual(['warning paused']);
    // The next business day is the 7th: the 6th is a holiday.
    await rig.clock.sleep(56 * HOUR_MS);
    expect(await concernsOf(node)).toEqual(['warning paused', 'warning at_risk']);
    await rig.clock.sleep(12 * HOUR_MS);
    const { concerns, problems } = await overviewOf(node);
    expect(concerns[0]).toMatchObject({ kind: 'overdue', severity: 'critical' });
    expect(problems).toMatchObject([{ code: 'paused', count: 3, actions: ['resume'] }]);
    for (const { filter } of [...concerns, ...problems]) {
      expect(idsOf((await searchInvoices(node.engine.core, filter, { order: 'oldest' })).invoices).sort()).toEqual(
        ids.toSorted(),
      );
    }
    expect(rig.simulator.sessions()).toEqual([]);
    await steer(node, 'resume');
    await node.finals(ids);
    expect(await statusesOf(node, ids)).toEqual(['accepted', 'accepted', 'accepted']);
    expect(await concernsOf(node)).toEqual([]);
  }));

test('a stuck session and a subscriber that fails need a person only once they have lasted', () =>
  simulate({ simulator: { batchMs: 3 * HOUR_MS } }, async (rig) => {
    const node = await rig.start();
    await node.engine.subscribe('webhook', () => Promise.reject(new Error('down')));
    await node.record([...rig.inputs(1), ...rig.inputs(1, {}, { sellerNip: sampleNip(2) })]);
    await rig.clock.sleep(10 * MINUTE_MS);
    expect(await concernsOf(node)).toEqual(['critical seller_held']);
    await rig.clock.sleep(HOUR_MS);
    expect(await concernsOf(node)).toEqual(['critical seller_held', 'warning session_stuck', 'warning outbox_lag']);
  }));

test('the series follow arrivals, the backlog and the time to a number', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    await node.finals(await node.record([...rig.inputs(10), event({})]));
    await node.record(rig.inputs(5));
    const series = await readSeries(node.ledger, rig.clock.nowMs(), 10 * MINUTE_MS);
    const sum = (values: number[]) => values.reduce((total, value) => total + value);
    expect([series.received, series.accepted, series.failed].map(sum)).toEqual([16, 10, 1]);
    expect(series.backlog.filter((value, at) => value !== series.backlog[at - 1])).toEqual([0, 10, 5]);
    expect(Math.round(series.latency_mean_ms.at(-1) / MINUTE_MS)).toBe(5);
    expect(Math.round((await overviewOf(node)).seconds_to_clear / 10)).toBe(15);
  }));

test('UPOs of single invoices leave the senders half of their budget', () =>
  simulate({ simulator: { rateLimits: { sessionMisc: { perHour: 40 } } } }, async (rig) => {
    const node = await rig.start();
    await node.send(rig.inputs(30));
    const startMs = rig.clock.nowMs();
    let leastLeft = 40;
    for (const invoice of (await searchInvoices(node.engine.core, {})).invoices) {
      expect(String(await fetchInvoiceUpo(node.engine, invoice, node.dead))).toContain(invoice.ksef_number);
      leastLeft = Math.min(leastLeft, (await node.engine.status()).sellers[0].budgets.sessionMisc.left);
    }
    expect(leastLeft).toBe(20);
    expect(rig.clock.nowMs() - startMs).toBeGreaterThan(50 * MINUTE_MS);
    expect(rig.simulator.summary().throttled.own).toBe(0);
  }));
