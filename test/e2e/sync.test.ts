import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { startSimulator } from '@ksef-pipeline/simulator/server';
import { afterAll, expect, test } from 'vitest';
import { killAll, run, startServe } from './harness.ts';
import { newSeller } from './seller.ts';

const folder = mkdtempSync(join(tmpdir(), 'ksef-sync-'));
const { url, simulator, close } = await startSimulator({ port: 0, batchMs: 0, exportMs: 0, xsd: false });
const SUPPLIER = sampleNip(7);
const from = addDays(warsawDate(Date.now()), -2);

afterAll(async () => {
  await killAll();
  await close();
  rmSync(folder, { recursive: true, force: true });
});

function buyerOf(count: number) {
  const buyer = newSeller(url, folder);
  const bodies = Array.from({ length: count }, (_, n) =>
    buyer.invoice(n, { sellerNip: SUPPLIER, buyerNip: buyer.nip, number: `${buyer.nip}/${n}` }),
  );
  const numbers = simulator.plant(bodies).map((invoice) => invoice.ksefNumber);
  return { ...buyer, bodies, numbers };
}

test('sync downloads once, and downloads finds, shows and saves', async () => {
  const buyer = buyerOf(25);
  const first = await run(['sync', '--json'], buyer);
  expect(first).toMatchObject({ status: 0, stderr: expect.not.stringContaining('error') });
  expect(first.json()).toMatchObject([{ downloaded: 25, without_xml: 0 }]);
  expect((await run(['sync', '--role', 'buyer'], buyer)).stdout).toContain('0 invoices downloaded');

  const [page] = (await run(['downloads', 'list', '--json', '--party', SUPPLIER, '--limit', '2'], buyer)).json();
  expect(page.downloads.map((one) => one.ksef_number)).toEqual([buyer.numbers[24], buyer.numbers[23]]);
  expect((await run(['downloads', 'show', buyer.numbers[3], '--xml'], buyer)).stdout).toBe(buyer.bodies[3]);
  await run(['downloads', 'save', 'out', '--received-from', from], buyer);
  expect(readdirSync(join(buyer.cwd, 'out'))).toHaveLength(25);
  expect(readFileSync(join(buyer.cwd, 'out', `${buyer.numbers[9]}.xml`), 'utf8')).toBe(buyer.bodies[9]);
});

test('refuses an interval under 15 minutes and a bad date, with exit status 2', async () => {
  const { env } = newSeller(url, folder);
  const often = await run(['sync'], { env: { ...env, KSEF_SYNC_EVERY: '5m' } });
  expect(often).toMatchObject({ status: 2, stderr: expect.stringContaining('15m or more') });
  const badDate = await run(['downloads', 'list', '--issued-to', '2027-02-30'], { env });
  expect(badDate).toMatchObject({ status: 2, stderr: expect.stringContaining('--issued-to: must be a date') });
});

test("serve downloads on its schedule, and the API shows a key only its account's sellers", async () => {
  const buyer = buyerOf(2);
  buyer.save('settings.yaml', `accounts:\n  - name: default\n  - name: stranger\n    sellers: ['${SUPPLIER}']\n`);
  const config = ['--config', 'settings.yaml'];
  const keyOf = async (account: string) =>
    (await run(['keys', 'create', account, '--account', account, '--json', ...config], buyer)).json()[0].key;
  const [own, foreign] = [await keyOf('default'), await keyOf('stranger')];
  const env = { ...buyer.env, KSEF_SYNC_EVERY: '15m', KSEF_SYNC_FROM: from };
  const serve = await startServe({ env, cwd: buyer.cwd, args: config });
  const [, api] = await serve.output(/"url":"(http:[^"]+)"/);
  await serve.output(/"downloaded":2/);
  const get = (path: string, key = own) =>
    fetch(`${api}/v1/downloads${path}`, { headers: { authorization: `Bearer ${key}` } });

  const found = await (await get(`?role=buyer&number=${buyer.nip}/1&limit=5`)).json();
  expect(found).toMatchObject({
    downloads: [{ ksef_number: buyer.numbers[1], seller_nip: SUPPLIER }],
    next_cursor: null,
  });
  expect(await (await get(`/${buyer.numbers[0]}/xml`)).text()).toBe(buyer.bodies[0]);
  for (const bad of ['?limit=1001', '?issued_to=2027-02-30', '?colour=red', '?party=%00']) {
    expect((await get(bad)).status, bad).toBe(422);
  }
  expect((await (await get(`?context=${buyer.nip}`, foreign)).json()).downloads).toEqual([]);
  expect((await get(`/${buyer.numbers[0]}/xml`, foreign)).status).toBe(404);
  expect((await serve.stop()).stderr).not.toContain('"level":"error"');
});

test('reconcile exits 1 on a difference and 0 once it is adopted, which submit then respects', async () => {
  const seller = newSeller(url, folder);
  await run(['submit', '-'], { ...seller, input: seller.event(1) });
  const [{ ksefNumber }] = simulator.plant([seller.invoice(2)]);

  const differing = await run(['reconcile', '--from', from, '--json'], seller);
  expect(differing.status).toBe(1);
  expect(differing.json()).toMatchObject([
    { differences: [{ kind: 'never_sent', ksef_number: ksefNumber }], contexts: [{ matched: 1 }] },
  ]);
  const adopting = await run(['reconcile', '--adopt'], seller);
  expect(adopting).toMatchObject({ status: 0, stdout: expect.stringContaining('1 adopted') });
  const again = await run(['submit', '--json', '-'], { ...seller, input: seller.event(2) });
  expect(again.json()).toMatchObject([{ status: 'accepted', ksef_number: ksefNumber }]);
  expect(simulator.duplicatesReceived).toBe(0);
  expect((await run(['reconcile', '--from', '2027-02-02', '--to', '2027-02-01'], seller)).status).toBe(2);
});
