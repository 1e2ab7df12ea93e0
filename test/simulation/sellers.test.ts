import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { expect, test } from 'vitest';
import { MINUTE_MS, SELLER, simulate } from './rig.ts';

const OTHER = sampleNip(2);

test.for([
  ['backlog', {}],
  ['outage', { outage: { context: SELLER } }],
  ['block', { foreign_429: { context: SELLER, durationMs: HOUR_MS } }],
])("one seller's %s does not delay another", ([, faults]) =>
  simulate({ simulator: { sessionInvoicesMax: 10, faults } }, async (rig) => {
    const node = await rig.start({ contexts: [SELLER, OTHER] });
    await node.record(rig.inputs(1000));
    await rig.clock.sleep(MINUTE_MS);
    const startedAtMs = rig.clock.nowMs();
    const outcomes = await node.finals(await node.record(rig.inputs(10, {}, { sellerNip: OTHER })));
    expect(outcomes).toMatchObject(Array(10).fill({ status: 'accepted' }));
    expect(rig.clock.nowMs() - startedAtMs).toBeLessThan(3000);
    expect((await node.engine.status()).invoices.queued).toBeGreaterThan(800);
  }),
);

test('an unknown seller is held, its producer is told, and it goes out once configured', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const heard = [];
    await node.engine.subscribe('test', async (entries) => heard.push(...entries.flatMap((entry) => entry.notices)));
    const [held] = await node.send(rig.inputs(1, {}, { sellerNip: OTHER }));
    await rig.clock.sleep(1);
    expect(held).toMatchObject({ status: 'held', error: { code: 'unknown_seller' } });
    expect(heard.map((notice) => notice.outcome)).toEqual([held]);
    await node.kill();
    const configured = await rig.start({ contexts: [SELLER, OTHER] });
    expect(await configured.finals([held.id])).toMatchObject([{ status: 'accepted', error: null }]);
  }));

test('wrong credentials hold the invoices with the reason, do not hammer the login, and a mended token is taken up', () =>
  simulate({ simulator: { tokens: [{ credential: 'right' }] } }, async (rig) => {
    let token = 'wrong';
    const node = await rig.start({ seller: { credentials: async () => ({ token }) } });
    const [held] = await node.send(rig.inputs(1));
    expect(held).toMatchObject({ status: 'held', error: { code: 'credentials' } });
    await rig.clock.sleep(2 * HOUR_MS);
    expect(rig.simulator.summary().logins).toBeLessThan(16);
    token = 'right';
    expect(await node.finals([held.id])).toMatchObject([{ status: 'accepted' }]);
  }));

test('a login that may not send holds the invoices without eating the opens', () => {
  const grant = { credential: `token-${SELLER}`, permissions: ['InvoiceRead'] };
  return simulate({ simulator: { tokens: [grant] } }, async (rig) => {
    const node = await rig.start();
    const [held] = await node.send(rig.inputs(1));
    await rig.clock.sleep(2 * HOUR_MS);
    expect(await node.engine.outcomes([held.id])).toMatchObject([{ status: 'held', error: { code: 'permission' } }]);
    expect(rig.simulator.summary().calls.batchSession ?? 0).toBeLessThan(16);
    rig.simulator.grantToken({ ...grant, permissions: ['InvoiceWrite'] });
    expect(await node.finals([held.id])).toMatchObject([{ status: 'accepted' }]);
  });
});

test.for([`${SELLER}-00017`, `${SELLER}-DE123456789`])('an event may name the context %s', (context) =>
  simulate({}, async (rig) => {
    const node = await rig.start({ contexts: [context] });
    expect(await node.send(rig.inputs(1, { context }))).toMatchObject([{ status: 'accepted' }]);
    expect(rig.simulator.accepted()).toMatchObject([{ context }]);
  }),
);

test("a self-billed invoice goes under the buyer's credentials", () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ contexts: [OTHER] });
    await node.send(rig.inputs(1, {}, { selfBilling: true, buyerNip: OTHER }));
    expect(rig.simulator.sessions()).toMatchObject([{ context: OTHER, invoiceCount: 1 }]);
  }));
