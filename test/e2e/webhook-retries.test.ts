import { rmSync } from 'node:fs';
import { Readable } from 'node:stream';
import { removeAllExpired } from '@ksef-pipeline/engine/accounts/upkeep';
import { listDeliveries, redeliver } from '@ksef-pipeline/engine/webhooks/deliveries';
import { startWebhooks } from '@ksef-pipeline/engine/webhooks/webhooks';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { MINUTE_MS, Rig } from '../simulation/rig.ts';

const secret = async () => `whsec_${Buffer.alloc(32, 1).toString('base64')}`;

test('a message that keeps failing delays no other, is given up after three days, and can be redelivered', async () => {
  const rig = new Rig({});
  const posts = [];
  let isMended = false;
  async function receive({ url, headers, body }) {
    const ref = JSON.parse(body).data.client_ref;
    const status = !isMended && (url.endsWith('down') || ref === 'poison') ? 500 : 204;
    posts.push({ to: url.split('/').at(-1), ref, status, id: headers['webhook-id'], atMs: rig.clock.nowMs() });
    return { status, headers: {}, body: Readable.from([]) };
  }
  const attempts = (to: string, ref: string) => posts.filter((post) => post.to === to && post.ref === ref);

  async function story() {
    const node = await rig.start();
    const core = { ...node.engine.core, transport: receive };
    await startWebhooks({ ...node.engine, core }, [
      { name: 'up', url: 'http://127.0.0.1/up', secret },
      { name: 'down', url: 'http://127.0.0.1/down', secret },
      { name: 'foreign', url: 'http://127.0.0.1/foreign', secret, account: { name: 'other', sellers: 'all' } },
      { name: 'choosy', url: 'http://127.0.0.1/choosy', secret, events: ['invoice.rejected'] },
    ]);
    await node.send([...rig.inputs(1, { client_ref: 'poison' }), ...rig.inputs(1, { client_ref: 'sound' })]);
    await rig.clock.sleep(MINUTE_MS);
    expect(attempts('up', 'sound')).toMatchObject([{ status: 204 }]);
    expect(new Set(posts.map(({ to }) => to))).toEqual(new Set(['up', 'down']));

    await rig.clock.sleep(74 * HOUR_MS);
    const times = attempts('up', 'poison').map(({ atMs }) => atMs);
    expect(times[1] - times[0]).toBeLessThanOrEqual(2000);
    expect(times.at(-1) - times.at(-2)).toBeGreaterThanOrEqual(HOUR_MS / 2);
    const failed = await listDeliveries(core, { state: 'failed' }, 10);
    expect(failed.map(({ last_result }) => last_result)).toEqual(['HTTP 500', 'HTTP 500', 'HTTP 500']);

    isMended = true;
    expect(await redeliver(core, { webhook: 'down', state: 'failed' }, 'night-shift')).toBe(2);
    await rig.clock.sleep(MINUTE_MS);
    expect(attempts('down', 'sound').at(-1)).toMatchObject({ status: 204, id: attempts('down', 'sound')[0].id });

    await rig.clock.sleep(8 * 24 * HOUR_MS);
    await removeAllExpired(core, node.dead);
    expect(await listDeliveries(core, {}, 10)).toMatchObject([{ webhook: 'up', state: 'failed' }]);
    await node.kill();
  }
  await rig.clock.run(story(), 300 * HOUR_MS).finally(() => rmSync(rig.folder, { recursive: true, force: true }));
});
