import { keepAccounts } from '@ksef-pipeline/engine/accounts/upkeep';
import { createQuota } from '@ksef-pipeline/engine/quota/quota';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { expect, test } from 'vitest';
import { MINUTE_MS, simulate } from '../simulation/rig.ts';

function limited(limits, dailyLimit?: number) {
  const byName = new Map([['default', { name: 'default', sellers: 'all', flood: {}, ...limits }]]);
  return { setup: { quota: createQuota({ byName, dailyLimit }) } };
}

const states = async (node, ids) => (await node.engine.outcomes(ids)).map(({ status, error }) => error?.code ?? status);
const acceptedMs = (outcome) => Date.parse(outcome.accepted_at);

test('from Kafka, a flooded buyer is held and goes on as the window opens', () =>
  simulate({}, async (rig) => {
    const node = await rig.start(limited({ flood: { pauseMs: 30 * MINUTE_MS } }));
    const startMs = rig.clock.nowMs();
    const ids = await node.record(rig.inputs(3, {}, { buyerNip: sampleNip(2) }));
    expect(await states(node, ids)).toEqual(['queued', 'recipient_flood_limited', 'recipient_flood_limited']);
    const halfHours = (await node.finals(ids)).map((one) => Math.floor((acceptedMs(one) - startMs) / (30 * MINUTE_MS)));
    expect(halfHours).toEqual([0, 1, 2]);
  }));

test('from Kafka, the daily limit holds until midnight UTC', () =>
  simulate({ start: '2027-01-05T20:00:00Z' }, async (rig) => {
    const node = await rig.start(limited({}, 1));
    const ids = await node.record(rig.inputs(2));
    expect(await states(node, ids)).toEqual(['queued', 'hub_daily_limit_reached']);
    expect((await node.finals(ids)).map((one) => one.accepted_at.slice(0, 13))).toEqual([
      '2027-01-05T20',
      '2027-01-06T00',
    ]);
  }));

test('from Kafka, the spend limit holds until a start raises it', () =>
  simulate({}, async (rig) => {
    const spending = (invoices: number) => limited({ spend: { invoices, period: 'year', thresholdPercent: 80 } });
    const before = await rig.start(spending(1));
    const ids = await before.record(rig.inputs(3));
    await before.finals(ids.slice(0, 1));
    await before.kill();
    const after = await rig.start(spending(2));
    await keepAccounts(after.engine, after.dead);
    await after.finals(ids.slice(0, 2));
    expect(await states(after, ids)).toEqual(['accepted', 'accepted', 'spend_limit_reached']);
  }));

test("from Kafka, another account's seller is invalid and takes no number from its owner", () =>
  simulate({}, async (rig) => {
    const node = await rig.start(limited({ sellers: [sampleNip(9)] }));
    const inputs = rig.inputs(1);
    expect(await states(node, await node.record(inputs))).toEqual(['seller_not_allowed']);
    const own = await node.engine.record(inputs, { account: 'owner', channel: 'kafka' });
    expect(await node.finals(own)).toMatchObject([{ status: 'accepted' }]);
  }));
