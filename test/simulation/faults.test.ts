import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { describe, expect, test } from 'vitest';
import { audit, CLEAN } from './audit.ts';
import { MINUTE_MS, simulate } from './rig.ts';

const statuses = (outcomes) => [...new Set(outcomes.map((outcome) => outcome.status))].sort();

describe('a batch ends accepted, and KSeF gets it once', () => {
  test.for([
    ['close_reply_lost', { count: 1 }, 1],
    ['close_500_processed', { count: 1 }, 1],
    ['close_502_ignored', { count: 3 }, 1],
    ['close_session_unknown', { count: 2 }, 1],
    ['part_lost', { count: 1 }, 1],
    ['session_stuck', { count: 1 }, 1],
    ['upo_late', { count: 1 }, 1],
    ['upo_link_html', {}, 1],
    ['access_token_expired', { count: 1, skip: 3 }, 1],
    ['key_rotated', { count: 1, skip: 1 }, 1],
    ['login_failed', { count: 2 }, 1],
    ['unknown_fields', {}, 1],
    ['gateway_html', { count: 3, operation: 'batch_close' }, 1],
    ['empty_403', { count: 5 }, 1],
    ['redirect_loop', { count: 5 }, 1],
    ['fail_before', { count: 3, operation: 'upload' }, 1],
    ['fail_after', { count: 1, operation: 'batch_close', mode: 'timeout' }, 1],
    ['fail_after', { count: 1, operation: 'batch_open' }, 2],
    ['closed_session_cancelled', { count: 1 }, 2],
    ...[405, 415, 420, 430, 435, 500].map((code) => ['session_failed', { count: 1, code }, 2]),
    ...[405, 435, 500, 550].map((code) => ['invoice_status', { count: 2, code }, 2]),
  ])('through %s %j, in %i sessions', ([name, settings, sessions]) =>
    simulate({ simulator: { faults: { [name]: settings } } }, async (rig) => {
      const outcomes = await (await rig.start({ settings: { partBytes: 1000 } })).send(rig.inputs(20));
      expect(statuses(outcomes)).toEqual(['accepted']);
      expect(audit(outcomes, rig.simulator)).toEqual(CLEAN);
      expect(rig.simulator.faultsFired(name)).toBeGreaterThan(0);
      expect(rig.simulator.sessions()).toHaveLength(sessions);
    }),
  );
});

test.for([
  ['failed_list_short', { count: 3 }],
  ['failed_without_number', {}],
  ['list_lag', {}],
])('rejections are found through %s', ([name, settings]) => {
  const faults = { [name]: settings, invoice_rejected: { probability: 0.4 } };
  return simulate({ simulator: { faults } }, async (rig) => {
    const outcomes = await (await rig.start()).send(rig.inputs(20));
    expect(statuses(outcomes)).toEqual(['accepted', 'rejected']);
    expect(audit(outcomes, rig.simulator)).toEqual(CLEAN);
    expect(rig.simulator.faultsFired(name)).toBeGreaterThan(0);
    expect(rig.simulator.sessions()).toHaveLength(1);
  });
});

test.for([410, 415, 430, 450])('a session whose invoices all fail with %i gives each that code', (code) =>
  simulate({ simulator: { faults: { invoice_rejected: { code } } } }, async (rig) => {
    const node = await rig.start();
    const inputs = rig.inputs(3);
    const outcomes = await node.send(inputs);
    expect(outcomes).toMatchObject(
      Array(3).fill({ status: 'rejected', ksef_number: null, error: { code: `${code}` } }),
    );
    expect(await node.send(inputs)).toEqual(outcomes);
    expect(rig.simulator.sessions().map((session) => session.code)).toEqual([445]);
  }),
);

test.for(['invoice_status', 'session_failed'])(
  'an unknown code from %s holds the invoice, and nothing is resent',
  (name) =>
    simulate({ simulator: { faults: { [name]: { code: 299 } } } }, async (rig) => {
      const node = await rig.start();
      const [{ id }] = await node.send(rig.inputs(1));
      await rig.clock.sleep(3 * HOUR_MS);
      const error = { code: 'unknown_status', details: { ksef_code: 299 } };
      expect(await node.engine.outcomes([id])).toMatchObject([{ status: 'held', ksef_number: null, error }]);
      expect((await node.engine.status()).invoices).toMatchObject({ held: 1, sending: 0 });
      expect(rig.simulator.sessions()).toHaveLength(1);
    }),
);

test('a session that is stuck overnight is asked about ever more slowly, and delays no other', () =>
  simulate({ simulator: { faults: { session_stuck: { count: 1 } } } }, async (rig) => {
    const node = await rig.start();
    const stuck = node.send(rig.inputs(2));
    await rig.clock.sleep(MINUTE_MS);
    const startedAtMs = rig.clock.nowMs();
    expect(statuses(await node.send(rig.inputs(2)))).toEqual(['accepted']);
    expect(rig.clock.nowMs() - startedAtMs).toBeLessThan(5000);
    expect(statuses(await stuck)).toEqual(['accepted']);
    expect(rig.simulator.summary().calls.sessionMisc).toBeLessThan(120);
  }));

test('an invoice that fails every batch is set apart and held, and the others go through', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const ids = await node.record(rig.inputs(200));
    const poison = (await node.engine.outcomes(ids))[77];
    rig.simulator.setFault('poison_invoice', { hashes: [poison.hash] });
    await node.engine.sendNow();
    const outcomes = await node.engine.waitFor(ids);
    expect(outcomes.filter(({ status }) => status !== 'accepted')).toMatchObject([
      { id: poison.id, status: 'held', error: { code: 'keeps_failing' } },
    ]);
    expect(rig.simulator.sessions().length).toBeLessThanOrEqual(2 + 2 * 8);
    rig.simulator.clearFaults();
    expect(audit(await node.finals(ids), rig.simulator)).toEqual(CLEAN);
  }));

test('batches that all fail cannot eat the budget', () =>
  simulate({ simulator: { faults: { session_failed: {} } } }, async (rig) => {
    const node = await rig.start();
    const ids = await node.record(rig.inputs(500));
    await rig.clock.sleep(3 * HOUR_MS);
    expect(rig.simulator.sessions().length).toBeLessThan(40);
    rig.simulator.clearFaults();
    expect(audit(await node.finals(ids), rig.simulator)).toEqual(CLEAN);
  }));

test('uploads that never get through hold the seller with the reason', () =>
  simulate({ simulator: { faults: { fail_before: { operation: 'upload' } } } }, async (rig) => {
    const node = await rig.start();
    const [held] = await node.send(rig.inputs(1));
    expect(held).toMatchObject({
      status: 'held',
      error: { code: 'sending_failed', message: expect.stringContaining('firewall') },
    });
    rig.simulator.clearFaults();
    expect(audit(await node.finals([held.id]), rig.simulator)).toEqual(CLEAN);
    expect((await node.engine.status()).sellers[0].hold).toBeNull();
  }));

test('intake goes on through an outage, and the backlog then leaves oldest first in full batches', () =>
  simulate({ simulator: { sessionInvoicesMax: 50 } }, async (rig) => {
    const node = await rig.start();
    await node.send(rig.inputs(1));
    rig.simulator.setFault('outage', { durationMs: 2 * HOUR_MS });
    const ids = [];
    for (let round = 0; round < 20; round++) {
      ids.push(...(await node.record(rig.inputs(10))));
      await rig.clock.sleep(5 * MINUTE_MS);
    }
    expect((await node.engine.status()).sellers[0].outage_since).not.toBeNull();
    const outcomes = await node.finals(ids);
    const sessions = rig.simulator.sessions().slice(1);
    expect(outcomes.map((outcome) => outcome.session_reference)).toEqual(
      sessions.flatMap(({ reference }) => Array(50).fill(reference)),
    );
    expect(rig.simulator.faultsFired('outage')).toBeLessThan(200);
    expect((await node.engine.status()).sellers[0].outage_since).toBeNull();
  }));

test('a revoked refresh token leads to a new login', () =>
  simulate({ simulator: { faults: { refresh_token_revoked: { count: 1 } } } }, async (rig) => {
    const node = await rig.start();
    await node.send(rig.inputs(1));
    await rig.clock.sleep(20 * MINUTE_MS);
    expect(statuses(await node.send(rig.inputs(1)))).toEqual(['accepted']);
    expect(rig.simulator.summary()).toMatchObject({ logins: 2, faultsFired: { refresh_token_revoked: 1 } });
  }));

test.for([
  ['the limits', { fail_before: { operation: 'limits', mode: 'error' } }],
  ['the UPO', { upo_link_html: {}, fail_before: { operation: 'upo', mode: 'error' } }],
])('invoices are accepted although %s can never be read', ([, faults]) =>
  simulate({ simulator: { faults } }, async (rig) => {
    const startedAtMs = rig.clock.nowMs();
    const outcomes = await (await rig.start()).send([...rig.inputs(3), ...rig.inputs(1, { urgent: true })]);
    expect(audit(outcomes, rig.simulator)).toEqual(CLEAN);
    expect(rig.clock.nowMs() - startedAtMs).toBeLessThan(20 * MINUTE_MS);
  }),
);

test.for([
  ['batch_open', 'sending_failed'],
  ['session_status', 'session_unreadable'],
])('a %s that always fails is held as %s, until it works', ([operation, code]) =>
  simulate({ simulator: { faults: { fail_before: { operation, mode: 'error' } } } }, async (rig) => {
    const node = await rig.start();
    const [held] = await node.send(rig.inputs(1));
    expect(held).toMatchObject({ status: 'held', error: { code } });
    rig.simulator.clearFaults();
    expect(audit(await node.finals([held.id]), rig.simulator)).toEqual(CLEAN);
  }),
);
