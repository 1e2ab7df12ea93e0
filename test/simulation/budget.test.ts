import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { audit, CLEAN } from './audit.ts';
import { MINUTE_MS, simulate } from './rig.ts';

/** Sessions, list pages and UPO pages are all this many times smaller than KSeF's, so the calls are as many. */
const SCALE = Number(process.env.SIMULATION_SCALE ?? 100);

test('a standing backlog with 1% rejected settles 590,000 invoices an hour under production limits', () => {
  const sizes = { sessionInvoicesMax: 10_000 / SCALE, listPageSizeMax: 1000 / SCALE, upoPageSize: 10_000 / SCALE };
  const simulator = {
    ...sizes,
    batchMs: 30_000,
    keepBodies: false,
    faults: { invoice_rejected: { probability: 0.01 } },
  };
  return simulate({ simulator }, async (rig) => {
    const node = await rig.start({ latencyMaxMs: 200 });
    const endMs = rig.clock.nowMs() + 3 * HOUR_MS;
    let { invoices } = await node.engine.status();
    for (; rig.clock.nowMs() < endMs; { invoices } = await node.engine.status()) {
      if (invoices.queued < 12 * sizes.sessionInvoicesMax) await node.record(rig.inputs(sizes.sessionInvoicesMax));
      else await rig.clock.sleep(Math.min(20_000, endMs - rig.clock.nowMs()));
    }
    const perHour = ((invoices.accepted + invoices.rejected) * SCALE) / 3;
    if (process.env.SIMULATION_SCALE) console.log({ perHour, calls: rig.simulator.summary().calls });
    expect(perHour).toBeGreaterThanOrEqual(590_000);
    expect(invoices.rejected).toBeGreaterThan(0);
    expect(rig.simulator.summary().throttled).toEqual({ own: 0, injected: 0, early: 0 });
  });
});

test("another program's 429 pauses that group for Retry-After, across a restart, and costs no attempt", () => {
  const faults = { foreign_429: { count: 1, operation: 'batch_open', durationMs: 50 * MINUTE_MS } };
  return simulate({ simulator: { faults } }, async (rig) => {
    const first = await rig.start({ settings: { batchWindowMs: 0 } });
    const startedAtMs = rig.clock.nowMs();
    const ids = await first.record(rig.inputs(3));
    await rig.clock.sleep(MINUTE_MS);
    await first.kill();
    const second = await rig.start({ settings: { batchWindowMs: 0 } });
    expect(await second.send(rig.inputs(1, { urgent: true }))).toMatchObject([{ status: 'accepted', lane: 'online' }]);
    await second.finals(ids);
    expect((rig.clock.nowMs() - startedAtMs) / MINUTE_MS).toBeCloseTo(50, 0);
    expect(rig.simulator.summary().throttled).toEqual({ own: 0, injected: 1, early: 0 });
    expect(await second.ledger.db.selectFrom('invoices').select('attempts').distinct().execute()).toEqual([
      { attempts: 0 },
    ]);
  });
});

test('limits that KSeF lowers or raises take effect without a restart', () =>
  simulate({ simulator: { sessionInvoicesMax: 1 } }, async (rig) => {
    const node = await rig.start();
    const opensWithin = async (ms) => {
      const before = rig.simulator.sessions().length;
      await rig.clock.sleep(ms);
      return rig.simulator.sessions().length - before;
    };
    await node.send(rig.inputs(1));
    rig.simulator.setRateLimits({ batchSession: { perHour: 6 } });
    await rig.clock.sleep(10 * MINUTE_MS);
    const ids = await node.record(rig.inputs(60));
    expect(await opensWithin(45 * MINUTE_MS)).toBeLessThanOrEqual(5);
    rig.simulator.setRateLimits({ batchSession: { perHour: 1000 } });
    expect(await opensWithin(10 * MINUTE_MS)).toBeGreaterThan(50);
    expect(audit(await node.finals(ids), rig.simulator).own429s).toBe(0);
  }));

test('a command beside the service hands its invoices over, and shares the budget', () =>
  simulate({ simulator: { sessionInvoicesMax: 2 } }, async (rig) => {
    const options = { watchEveryMs: 1000 };
    const service = await rig.start(options);
    const command = await rig.start({ ...options, setup: { role: 'command' } });
    const ids = await service.record(rig.inputs(70));
    const outcomes = [...(await command.send(rig.inputs(71))), ...(await service.finals(ids))];
    expect(audit(outcomes, rig.simulator)).toEqual(CLEAN);
    expect(rig.simulator.summary()).toMatchObject({ sessions: 71, logins: 1 });
  }));

test('a batch is sealed by the window, and before midnight in Warsaw so that its invoices stay online', () =>
  simulate({ start: '2027-01-05T22:40:00Z' }, async (rig) => {
    const node = await rig.start();
    const early = await node.record(rig.inputs(1));
    await rig.clock.sleep(16 * MINUTE_MS);
    const late = await node.record(rig.inputs(1));
    await rig.clock.sleep(3.5 * MINUTE_MS);
    const outcomes = await node.finals([...early, ...late, ...(await node.record(rig.inputs(1)))]);
    expect(outcomes.map((outcome) => outcome.invoicing_mode)).toEqual(['online', 'online', 'online']);
    const openedAt = rig.simulator.sessions().map(({ openedAtMs }) => new Date(openedAtMs).toISOString().slice(11, 16));
    expect(openedAt).toEqual(['22:45', '22:57', '22:59']);
  }));
