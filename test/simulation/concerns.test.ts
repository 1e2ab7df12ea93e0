import { Readable } from 'node:stream';
import { listActions } from '@ksef-pipeline/engine/operate/action-log';
import { readOverview } from '@ksef-pipeline/engine/operate/overview';
import { redeliver } from '@ksef-pipeline/engine/webhooks/deliveries';
import { startWebhooks } from '@ksef-pipeline/engine/webhooks/webhooks';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import type { Node } from './node.ts';
import { MINUTE_MS, SELLER, simulate } from './rig.ts';
import { numbersOf, plantPurchases, startDownloader } from './sync-rig.ts';

const secret = async () => `whsec_${Buffer.alloc(32, 1).toString('base64')}`;

/** It asks the disk for its free space, and virtual time must stand still meanwhile. */
const overviewOf = ({ engine: { core } }: Node) => core.clock.alone(() => readOverview(core));
/** These nodes do not archive. */
const concernsOf = async (node: Node) =>
  (await overviewOf(node)).concerns
    .filter(({ kind }) => kind !== 'archive_lag')
    .map(({ kind, severity }) => `${severity} ${kind}`);

/** `statusFor` is the receivers: it is given the webhook's name and the message. */
function withWebhooks({ engine }: Node, webhooks, statusFor) {
  const transport = async ({ url, body }) => {
    return { status: statusFor(url.split('/').at(-1), JSON.parse(body)), headers: {}, body: Readable.from([]) };
  };
  const whole = webhooks.map((webhook) => ({ ...webhook, secret, url: `http://127.0.0.1/${webhook.name}` }));
  return startWebhooks({ ...engine, core: { ...engine.core, transport } }, whole);
}

test('an outage is a notice, needs a person after half an hour, and goes when KSeF is back', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    await node.send(rig.inputs(1));
    rig.simulator.setFault('outage', {});
    const ids = await node.record(rig.inputs(2));
    await rig.clock.sleep(15 * MINUTE_MS);
    expect(await concernsOf(node)).toEqual(['notice outage']);
    await rig.clock.sleep(30 * MINUTE_MS);
    expect(await concernsOf(node)).toEqual(['critical outage']);
    rig.simulator.clearFaults();
    await node.finals(ids);
    expect(await concernsOf(node)).toEqual([]);
  }));

test('a block after a 429 is a notice for as long as it lasts', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    rig.simulator.setFault('foreign_429', { operation: 'batch_open', count: 1, durationMs: 20 * MINUTE_MS });
    const ids = await node.record(rig.inputs(2));
    await rig.clock.sleep(15 * MINUTE_MS);
    expect((await overviewOf(node)).concerns).toMatchObject([
      { kind: 'throttled', severity: 'notice', seller: SELLER, title: expect.stringContaining('batchSession') },
    ]);
    await node.finals(ids);
    expect(await concernsOf(node)).toEqual([]);
  }));

test('waiting invoices need a person once their sender has died, until another starts', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const reader = await rig.start({ setup: { role: 'reader' } });
    const ids = await node.record(rig.inputs(2));
    expect(await concernsOf(reader)).toEqual([]);
    await node.kill();
    await rig.clock.sleep(2 * HOUR_MS);
    expect(await concernsOf(reader)).toEqual(['critical no_sender']);
    const next = await rig.start();
    expect(await concernsOf(reader)).toEqual([]);
    expect(await next.finals(ids)).toMatchObject([{ status: 'accepted' }, { status: 'accepted' }]);
  }));

test('a webhook whose receiver is down needs a person after 15 minutes, and a redelivery is recorded', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    let isDown = true;
    await withWebhooks(node, [{ name: 'erp' }, { name: 'shop' }], (name) => (isDown && name === 'erp' ? 500 : 204));
    await node.send(rig.inputs(2));
    await rig.clock.sleep(10 * MINUTE_MS);
    expect(await concernsOf(node)).toEqual([]);
    await rig.clock.sleep(10 * MINUTE_MS);
    expect(await concernsOf(node)).toEqual(['warning outbox_lag']);
    expect((await overviewOf(node)).lag.outbox_seconds).toMatchObject({
      'webhook:erp': expect.closeTo(1200, -1),
      'webhook:shop': 0,
    });

    isDown = false;
    const filter = { webhook: 'erp', state: 'pending' } as const;
    await redeliver(node.engine.core, filter, 'night-shift');
    await rig.clock.sleep(MINUTE_MS);
    expect(await concernsOf(node)).toEqual([]);
    expect((await listActions(node.ledger)).actions).toMatchObject([
      { who: 'night-shift', action: 'redeliver', selection: filter, result: { queued: 2 } },
    ]);
  }));

test("a download reaches the webhooks of its seller's accounts, and no other", () =>
  simulate({}, async (rig) => {
    const node = await startDownloader(rig);
    const heard = { all: [], ours: [], theirs: [] };
    const webhooks = [
      { name: 'all' },
      { name: 'ours', account: { name: 'ours', sellers: [SELLER] }, events: ['invoice.downloaded'] },
      { name: 'theirs', account: { name: 'theirs', sellers: [sampleNip(2)] } },
    ];
    await withWebhooks(node, webhooks, (name, message) => heard[name].push(message) && 204);
    const numbers = numbersOf(plantPurchases(rig, 2));
    await node.sync('buyer');
    await rig.clock.sleep(MINUTE_MS);
    const messages = numbers.map((ksef_number) => {
      return { type: 'invoice.downloaded', account: null, data: { ksef_number, context: SELLER } };
    });
    expect(heard).toMatchObject({ all: messages, ours: messages, theirs: [] });
  }));
