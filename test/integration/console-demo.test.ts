import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { killAll, type Running, start } from '../e2e/harness.ts';
import { shown, useBrowser } from './console-browser.ts';

const browse = useBrowser();
const scratch = mkdtempSync(join(tmpdir(), 'ksef-console-'));
let demo: Running;
let link: string;

beforeAll(async () => {
  demo = start(['demo', '--serve'], { env: { TMPDIR: scratch, KSEF_ENV: 'nonsense' } });
  [link] = await demo.output(/http:\S+key=[\w-]+/);
});

afterAll(async () => {
  await killAll();
  rmSync(scratch, { recursive: true, force: true });
});

test("the demo's link opens a live overview, which follows the theme", async () => {
  const page = await browse(link, { colorScheme: 'dark' });
  await shown(page, 'Invoices are flowing');
  expect(page.url()).not.toContain('key');
  const drawing = () =>
    page
      .locator('canvas')
      .first()
      .evaluate((canvas) => canvas.toDataURL());
  const received = async () => Number(await page.locator('.legend li:has-text("Received") b').textContent());
  const before = { drawing: await drawing(), received: await received() };
  await expect.poll(received).toBeGreaterThan(before.received);
  await expect.poll(drawing).not.toBe(before.drawing);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByRole('button', { name: 'Light theme' }).click();
  await page.reload();
  expect(await background()).not.toBe(dark);
});

test('a downloaded invoice is found by a part of its seller’s name', async () => {
  const page = await browse(link.replace('#/?span=5m&', '#/downloads?'));
  const rows = page.locator('tbody tr');
  await expect.poll(() => page.keyboard.press('r').then(() => rows.count())).toBe(50);
  const names = page.locator('td[data-title=Seller]');
  const name = await names.first().textContent();
  await page.getByLabel('Seller or buyer').fill(name.slice(3).toLowerCase());
  await page.keyboard.press('Enter');
  await expect.poll(async () => [...new Set(await names.allTextContents())]).toEqual([name]);
  await rows.first().getByRole('link').click();
  await shown(page, '<Podmiot1>');
  expect(await page.locator('.facts').textContent()).toContain(name);
});

test('no page is wider than a phone', async () => {
  const page = await browse(link, { viewport: { width: 360, height: 740 } });
  const overflowOnceLoaded = async () => {
    await page.locator('main :is(h1, .empty)').first().waitFor();
    await expect.poll(() => page.locator('.skeleton').count()).toBe(0);
    return page.evaluate(() =>
      [...document.querySelectorAll('html, .table')].map((box) => box.scrollWidth - box.clientWidth),
    );
  };
  for (const section of ['Overview', 'Problems', 'Invoices', 'Batches', 'Sellers', 'Downloads', 'Activity']) {
    await page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name: section }).click();
    await expect.poll(() => page.title()).toContain(section);
    expect(Math.max(...(await overflowOnceLoaded())), section).toBe(0);
    if (!['Invoices', 'Batches', 'Sellers', 'Downloads'].includes(section)) continue;
    await page.locator('tbody a').first().click();
    await page.locator('.facts').waitFor();
    expect(Math.max(...(await overflowOnceLoaded())), `one of the ${section}`).toBe(0);
  }
});

test('an interrupt ends the demo quietly, and leaves no data behind', async () => {
  expect(readdirSync(scratch)).toHaveLength(1);
  expect(await demo.stop('SIGINT')).toMatchObject({ status: 0, stderr: '' });
  expect(readdirSync(scratch)).toEqual([]);
});
