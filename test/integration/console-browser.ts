import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

function findChromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!path) throw new Error('chromium is not on PATH. Install the Debian package chromium.');
  return path;
}

/**
 * One browser for the calling file. A test fails if its page throws, breaks the Content-Security-Policy, opens a
 * prompt, or asks any other origin for anything.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  });
  afterAll(() => browser?.close());

  return async function open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
    const offences: string[] = [];
    page.on('pageerror', (error) => offences.push(error.message));
    page.on('dialog', (prompt) => offences.push(prompt.message()));
    page.on('console', (entry) => /Content Security Policy|Trusted/.test(entry.text()) && offences.push(entry.text()));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) offences.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(offences).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export function shown(page: Page, text: string | RegExp): Promise<void> {
  return page.getByText(text).first().waitFor();
}

/** Waits for the open dialog's dry run, and gives its lines. */
export async function dryRunOf(page: Page): Promise<string[]> {
  const findings = page.getByRole('dialog').getByRole('list', { name: 'Dry run' });
  await findings.waitFor();
  return findings.locator('li').allTextContents();
}

export async function confirm(page: Page, name: string): Promise<void> {
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
