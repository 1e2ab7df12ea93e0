import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { audit, CLEAN } from './audit.ts';
import { MINUTE_MS, simulate } from './rig.ts';

/** Kills the node at its nth step after intake. Gives the step, or nothing if the work ended first. */
function killedAt(nth: number, fields: object) {
  return simulate({}, async (rig) => {
    let steps = Number.NEGATIVE_INFINITY;
    let fatal: string | undefined;
    const first = await rig.start({
      settings: { batchWindowMs: 0 },
      onStep(step, node) {
        if (++steps !== nth) return;
        fatal = step;
        node.kill();
      },
    });
    const ids = await first.record(rig.inputs(2, fields));
    steps = 0;
    await first.finals(ids).catch(() => {});
    await first.kill();
    const restartedAtMs = rig.clock.nowMs();
    const second = await rig.start({ settings: { batchWindowMs: 0 } });
    const outcomes = await second.finals(ids);
    expect(audit(outcomes, rig.simulator), `killed ${fatal}`).toEqual(CLEAN);
    expect(outcomes.map(({ status }) => status)).toEqual(['accepted', 'accepted']);
    // The lease lasts an hour here, and is not waited out.
    expect(rig.clock.nowMs() - restartedAtMs).toBeLessThan(5000);
    return fatal;
  });
}

test.for([
  ['a batch', {}, /sessions\/batch\/.*\/close/],
  ['an online send', { urgent: true }, /sessions\/online\/.*\/invoices/],
])('%s survives a kill at every step', async ([, fields, critical]) => {
  const fatal = [];
  for (let step = await killedAt(1, fields); step; step = await killedAt(fatal.length + 1, fields)) fatal.push(step);
  expect(new Set(fatal.filter((step) => critical.test(step)).map((step) => step.split(' ')[0]))).toEqual(
    new Set(['before', 'during', 'after']),
  );
});

test('a crash loop cannot overspend the budget', () =>
  simulate({}, async (rig) => {
    const onStep = (step, node) => step === 'after POST /v2/sessions/batch' && node.kill();
    let node = await rig.start({ onStep, settings: { batchWindowMs: 0 } });
    await node.record(rig.inputs(1));
    for (const endMs = rig.clock.nowMs() + 70 * MINUTE_MS; rig.clock.nowMs() < endMs; await rig.clock.sleep(5000)) {
      if (node.dead.aborted) node = await rig.start({ onStep, settings: { batchWindowMs: 0 } });
    }
    expect(rig.simulator.sessions().length).toBeGreaterThan(45);
    expect(rig.simulator.summary().throttled.own).toBe(0);
  }));

test.for([/^after PUT/, /^before POST .*close$/])(
  'a node that wakes after losing its lease, frozen at %s, sends nothing twice',
  (step) =>
    simulate({}, async (rig) => {
      const options = { settings: { leaseMs: 10_000, batchWindowMs: 0 }, watchEveryMs: 500 };
      let wasFrozen = false;
      const sleeper = await rig.start({
        ...options,
        onStep(name, node) {
          if (wasFrozen || !step.test(name)) return;
          wasFrozen = true;
          node.freeze(2 * MINUTE_MS);
        },
      });
      const ids = await sleeper.record(rig.inputs(5));
      await rig.clock.sleep(2000);
      const heir = await rig.start(options);
      const frozenAtMs = rig.clock.nowMs();
      await heir.finals(ids);
      expect(rig.clock.nowMs() - frozenAtMs).toBeLessThan(15_000);
      await rig.clock.sleep(5 * MINUTE_MS);
      expect(wasFrozen).toBe(true);
      expect(audit(await sleeper.engine.outcomes(ids), rig.simulator)).toEqual(CLEAN);
    }),
);

test('a ledger that cannot be written acknowledges nothing, and says so', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const limitPages = (count) => sql.raw(`pragma max_page_count = ${count}`).execute(node.ledger.db);
    await limitPages(1);
    const inputs = rig.inputs(300);
    await expect(node.record(inputs)).rejects.toThrow('disk is full');
    expect((await node.engine.status()).invoices.queued).toBe(0);
    await limitPages(1e6);
    expect(audit(await node.send(inputs), rig.simulator)).toEqual(CLEAN);
  }));
