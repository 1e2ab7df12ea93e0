import { join } from 'node:path';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import { catchUp } from '@ksef-pipeline/engine/archive/catch-up';
import { readArchiveLag } from '@ksef-pipeline/engine/archive/health';
import { actOnInvoices } from '@ksef-pipeline/engine/operate/actions';
import { createQuota } from '@ksef-pipeline/engine/quota/quota';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { SELLER, simulate } from './rig.ts';
import { creeping } from './sync-rig.ts';

const OTHER = sampleNip(9);
const theirs = { name: 'theirs', sellers: [OTHER], apiRps: 200, batchMax: 1000, flood: {} };
const setup = { quota: createQuota({ byName: new Map([['theirs', theirs]]) }) };
const AS_THEIRS = { account: 'theirs', channel: 'http' } as const;
const SELF_BILLED = { buyerNip: OTHER, selfBilling: true };

test("a self-billing account's correction does not learn the seller's KSeF number", () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ setup, contexts: [SELLER, OTHER] });
    const [own] = await node.send(rig.inputs(1, {}, { number: 'FV/own' }));
    const ids = await node.engine.record(
      rig.inputs(1, {}, { ...SELF_BILLED, corrects: { number: 'FV/own' } }),
      AS_THEIRS,
    );
    expect(JSON.stringify(await node.engine.outcomes(ids))).not.toContain(own.ksef_number);
  }));

test("a self-billing account does not cancel the seller's held invoice", () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ setup, contexts: [SELLER, OTHER], settings: { issuedNotBefore: '2027-01-01' } });
    const ids = await node.record(rig.inputs(1, {}, { number: 'FV/own', issueDate: '2026-12-01' }));
    await node.engine.record(rig.inputs(1, {}, { ...SELF_BILLED, number: 'FV/own' }), AS_THEIRS);
    expect((await node.engine.outcomes(ids))[0].status).toBe('held');
  }));

test("a self-billing account does not resolve the seller's failure", () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ setup, contexts: [SELLER, OTHER] });
    rig.simulator.setFault('invoice_rejected', { probability: 1 });
    await node.send(rig.inputs(1, {}, { number: 'FV/own' }));
    await node.engine.record(rig.inputs(1, {}, { ...SELF_BILLED, number: 'FV/own' }), AS_THEIRS);
    expect((await node.engine.status()).unresolved).toBe(1);
  }));

test('the archive is behind only from the moment that an old session is revised', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    rig.simulator.setFault('invoice_rejected', { probability: 1 });
    await node.send(rig.inputs(1));
    await rig.clock.sleep(1000);
    const archive = directoryStore(join(rig.folder, 'archive'));
    await creeping(rig, () => catchUp({ ledger: node.ledger, archive }, { pruneByMs: 0 }));
    await rig.clock.sleep(5 * HOUR_MS);
    await actOnInvoices(node.engine.core, 'dismiss', { unresolved: true }, { who: 'night-shift' });
    expect(await readArchiveLag(node.ledger, rig.clock.nowMs())).toEqual({ sessions: 1, oldestMs: 0 });
  }));
