import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { beforeAll, expect, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { type Operated, startOperated } from '../e2e/operator-api-fixture.ts';
import type { Seller } from '../e2e/seller.ts';
import { control } from '../e2e/simulator-control.ts';
import { confirm, dryRunOf, shown, useBrowser } from './console-browser.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>FV/1</b>';
const OTHER_SELLERS = Array.from({ length: 299 }, (_, index) => sampleNip(1000 + index));

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const browse = useBrowser();
let seller: Seller;
let service: Operated;

const open = (path = '') =>
  browse(`${service.url}/console/#/${path}${path.includes('?') ? '&' : '?'}key=${service.key}`);
const reach = (some: { id: string }[], status: string) =>
  expect.poll(() => service.statusesOf(some)).toEqual(some.map(() => status));

beforeAll(async () => {
  seller = simulator.newSeller(7);
  const sellers = [{ nip: seller.nip, token_file: seller.save('token', 'first-token') }];
  const config = JSON.stringify({ sellers: [...sellers, ...OTHER_SELLERS.map((nip) => ({ nip, token: nip }))] });
  const { KSEF_URL, KSEF_DATA_DIR } = seller.env;
  service = await startOperated({
    KSEF_URL,
    KSEF_DATA_DIR,
    KSEF_CONFIG: join(seller.cwd, seller.save('c.yaml', config)),
  });
});

test("it opens only for an operator's key, and takes a link's key out of the address", async () => {
  const page = await browse(service.url);
  for (const [key, answer] of [
    ['ksef_live_wrong', 'The key is unknown or revoked'],
    [service.producerKey, 'needs a key with the operate scope'],
    [service.key, 'There is nothing to send'],
  ]) {
    await page.getByLabel('Operator key').fill(key);
    await page.keyboard.press('Enter');
    await shown(page, answer);
  }
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.goto(`${service.url}/console/#/problems?key=${service.key}`);
  await shown(page, 'No problems');
  expect(page.url()).toBe(`${service.url}/console/#/problems`);
  const response = await page.reload();
  await shown(page, 'No problems');
  expect(response.headers()['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
});

test('an invoice number with markup is found by keyboard and shown as text, with its QR code, XML and UPO', async () => {
  const xml = seller.invoice(1, { number: MARKUP });
  const sent = await service.submit(xml);
  await service.operate('sellers/send_now', { seller: seller.nip });
  await reach(sent, 'accepted');
  const page = await open();
  await shown(page, 'Invoices are flowing');
  await page.keyboard.press('/');
  await page.keyboard.type(MARKUP);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: MARKUP }).waitFor();
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');

  await page.getByRole('heading', { name: `${MARKUP} Accepted` }).waitFor();
  await shown(page, '<P_2>&lt;img src=x onerror=alert(1)&gt;');
  await expect.poll(() => page.getByAltText('Code I').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  expect(await page.locator('img[src=x], main b').count()).toBe(0);

  const save = async (name: string) => {
    const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name }).click()]);
    return readFileSync(await file.path(), 'utf8');
  };
  expect(await save('Save XML')).toBe(xml);
  await page.getByRole('link', { name: /-SB-/ }).click();
  expect(await save('Save UPO')).toContain(sent[0].hash);
  const steps = await page.locator('.timeline strong').allTextContents();
  expect(steps).toEqual(['Sealed', 'Opened', 'Closing', 'Processing', 'Settled']);
});

test('an error stands beside the line that it names, even thousands of lines down', async () => {
  const xml = seller.invoice(2, { lineCount: 400 }).replace(/(<FormaPlatnosci>)\d/, '$1cash');
  const line = xml.split('\n').findIndex((text) => text.includes('cash')) + 1;
  expect(line).toBeGreaterThan(3000);
  const [{ id }] = await service.submit(xml);
  const page = await open(`invoices/${id}`);
  const faulty = page.locator(`[data-line="${line}"]`);
  expect(await faulty.locator('code').textContent()).toContain('<FormaPlatnosci>cash<');
  expect(await faulty.getByRole('note').first().textContent()).toMatch(/FormaPlatnosci.*cash/);
  const [pane, note] = [await page.locator('.xml').boundingBox(), await faulty.boundingBox()];
  expect([note.y >= pane.y, note.y + note.height <= pane.y + pane.height]).toEqual([true, true]);

  await page.getByRole('button', { name: 'Dismiss' }).click();
  await confirm(page, 'Dismiss 1 invoice');
  await shown(page, 'by night-shift');
});

test("a group is replayed only after its dry run's numbers are confirmed", async () => {
  await control(simulator.url, 'PUT', 'faults/invoice_rejected', { probability: 1 });
  const group = await service.submit(...[3, 4, 5].map((number) => seller.invoice(number)));
  await service.operate('sellers/send_now', { seller: seller.nip });
  await reach(group, 'rejected');
  await control(simulator.url, 'DELETE', 'faults');
  const page = await open('problems');
  const replay = page.getByRole('listitem').filter({ hasText: '3 invoices Rejected' }).getByText('Replay');

  await replay.click();
  expect(await dryRunOf(page)).toEqual(['3 found by a dry run, which changed nothing', '3 would be Queued']);
  // The focus starts on "Go back", so a stray Enter sends nothing.
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await service.statusesOf(group)).toEqual(['rejected', 'rejected', 'rejected']);
  expect(await page.locator(':focus').textContent()).toBe('Replay');

  await replay.click();
  await confirm(page, 'Replay 3 invoices');
  await shown(page, 'No problems');
  await service.operate('sellers/send_now', { seller: seller.nip });
  await reach(group, 'accepted');
});

test('one seller among 300 is found, paused, resumed and told to send now', async () => {
  const page = await open('sellers');
  await shown(page, '300 sellers');
  expect(await page.locator('tbody tr').count()).toBe(50);
  await page.getByLabel('Seller').fill(seller.nip);
  await page.keyboard.press('Enter');
  await shown(page, /^1 seller/);
  const row = page.getByRole('row', { name: seller.nip });
  const waiting = await service.submit(seller.invoice(6), seller.invoice(7));

  await row.getByRole('button', { name: 'Pause' }).click();
  expect(await dryRunOf(page)).toEqual(['2 queued invoices would be held']);
  await confirm(page, 'Pause');
  expect(await service.statusesOf(waiting)).toEqual(['held', 'held']);
  await page.getByRole('link', { name: 'Overview' }).click();
  await shown(page, 'Sending is paused for 1 of 300 sellers');

  await row.getByRole('button', { name: 'Resume' }).click();
  await confirm(page, 'Resume');
  expect(await service.statusesOf(waiting)).toEqual(['queued', 'queued']);
  await page.goBack();
  await row.getByRole('button', { name: 'Send now' }).click();
  expect(await dryRunOf(page)).toEqual(['2 queued invoices would be sent']);
  await confirm(page, 'Send now');
  await reach(waiting, 'accepted');

  await page.keyboard.type('ga');
  await page.getByRole('row', { name: /^Pause night-shift/ }).waitFor();
});

test('rehearsal: the token is revoked, the console names the cause, and after the fix everything is accepted', async () => {
  const page = await open();
  await shown(page, 'Invoices are flowing');
  await control(simulator.url, 'POST', 'revocations', { credential: 'first-token' });
  await control(simulator.url, 'PUT', 'faults/access_token_expired', { count: 1, context: seller.nip });
  const stuck = await service.submit(...[8, 9, 10, 11].map((number) => seller.invoice(number)));
  await service.operate('sellers/send_now', { seller: seller.nip });

  await shown(page, 'Invoices are not flowing for 1 of 300 sellers');
  const concern = page.locator('.concerns li', {
    hasText: `KSeF refuses the credentials of ${seller.nip}: 4 invoices`,
  });
  expect(await concern.textContent()).toContain('The KSeF token is wrong, revoked');
  const alerting = `ksef_seller_held{seller="${seller.nip}",code="credentials"}`;
  await expect.poll(async () => (await service.values())[alerting]).toBe(1);

  seller.save('token', 'second-token');
  await concern.getByRole('button', { name: 'Resume' }).click();
  await confirm(page, 'Resume');
  await reach(stuck, 'accepted');
  await shown(page, 'Invoices are flowing');
  await shown(page, 'Nothing needs you');
  await expect.poll(async () => (await service.values())[alerting]).toBeUndefined();
  const registered = (await control(simulator.url, 'GET', 'invoices')).map(({ hash }) => hash);
  for (const { hash } of stuck) expect(registered.filter((other) => other === hash)).toHaveLength(1);
});

test('once the service is gone, the page stops saying that invoices flow', async () => {
  const page = await open();
  await shown(page, 'Invoices are flowing');
  await service.stop('SIGKILL');
  await shown(page, 'It is not known whether invoices are flowing');
  expect(await page.getByRole('alert').first().textContent()).toContain('The service does not answer');
});
