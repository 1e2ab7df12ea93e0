import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadSettings } from './load.ts';

const folder = mkdtempSync(join(tmpdir(), 'ksef-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

const fromEnv = (env) => loadSettings({}, { KSEF_ENV: 'test', ...env });
const fromFile = (contents, env = {}) =>
  loadSettings({ config: saved('ksef.yaml', contents) }, { KSEF_ENV: 'test', ...env });

describe('variables', () => {
  test('describe one seller, and the rest has defaults', async () => {
    const settings = await fromEnv({ KSEF_NIP: 'PL 119-769-07-66', KSEF_TOKEN: 'abc\n', KSEF_PART_SIZE: '500kB' });
    expect(settings.sellers).toMatchObject([{ context: { type: 'Nip', value: '1197690766' } }]);
    expect(await settings.sellers[0].token()).toBe('abc');
    expect(settings.sending).toMatchObject({ batchWindow: 300_000, partSize: 500_000, compression: 'tar.gz' });
    expect(JSON.stringify(settings)).not.toContain('abc');
  });

  test('count as unset when empty', async () => {
    expect((await fromEnv({ KSEF_NIP: '', KSEF_URL: '', KSEF_BATCH_WINDOW: ' ' })).sellers).toEqual([]);
  });

  test('a secret in a file is read at each use', async () => {
    const { sellers } = await fromEnv({ KSEF_NIP: '1197690766', KSEF_TOKEN_FILE: saved('token', '\ufeffold\r\n') });
    expect(await sellers[0].token()).toBe('old');
    saved('token', 'new');
    expect(await sellers[0].token()).toBe('new');
  });

  test('KSEF_URL makes the environment a simulator', async () => {
    expect((await fromEnv({ KSEF_URL: 'http://localhost:1/v2/' })).ksef).toMatchObject({
      environment: 'simulator',
      baseUrl: 'http://localhost:1/v2',
    });
    const inCompose = await fromEnv({ KSEF_URL: 'http://simulator/v2', KSEF_ALLOW_HTTP: 'true' });
    expect(inCompose.ksef.baseUrl).toBe('http://simulator/v2');
  });

  test.each([
    [{ KSEF_ENV: '' }, /^KSEF_ENV is required.*KSEF_URL/],
    [{ KSEF_ENV: 'prod' }, /^KSEF_ENV must be one of test, demo, production/],
    [{ KSEF_URL: 'localhost:1/v2' }, /^KSEF_URL must be a URL/],
    [{ KSEF_URL: 'http://localhost:1' }, /^KSEF_URL must end in \/v2/],
    [{ KSEF_URL: 'http://simulator/v2' }, /^KSEF_URL .*KSEF_ALLOW_HTTP/],
    [{ KSEF_URL: 'https://api.ksef.mf.gov.pl/v2' }, /^KSEF_URL is for a simulator/],
    [{ KSEF_URL: 'http://localhost:1/v2', KSEF_ENV: 'production' }, /^KSEF_URL .*production/],
    [{ KSEF_TOKEN: 'abc' }, /^KSEF_NIP is required.*KSEF_TOKEN.*besides those in a settings file/],
    [{ KSEF_NIP: '1197690766', KSEF_TOKEN_FILE: saved('wide', Buffer.from('\ufeffabc', 'utf16le')) }, /UTF-16/],
    [{ KSEF_NIP: '1197690766', KSEF_TOKEN_FILE: saved('long', 'a'.repeat(1_000_001)) }, /larger than 1 MB/],
    [{ KSEF_NIP: '1197690767' }, /^KSEF_NIP .*checksum/],
    [{ KSEF_NIP: '1197690766', KSEF_TOKEN: 'a', KSEF_TOKEN_FILE: 'b' }, /KSEF_TOKEN or KSEF_TOKEN_FILE, not both/],
    [{ KSEF_NIP: '1197690766', KSEF_TOKEN_FILE: join(folder, 'absent') }, /^KSEF_TOKEN_FILE names a file that cannot/],
    [{ KSEF_NIP: '1197690766', KSEF_KEY_FILE: 'key.pem' }, /^KSEF_CERT_FILE is required/],
    [{ KSEF_BATCH_WINDOW: '90' }, /^KSEF_BATCH_WINDOW must be a time with its unit/],
    [{ KSEF_PART_SIZE: '1GB', KSEF_WORKER_THREADS: '0' }, /- KSEF_PART_SIZE .*\n.*- KSEF_WORKER_THREADS/],
  ])('%j is refused by name', async (env, message) => {
    await expect(fromEnv(env)).rejects.toThrow(message);
  });
});

describe('the file', () => {
  test('keeps unquoted values as text, with a BOM and CRLF too', async () => {
    const { sellers } = await fromFile('\ufeffsellers:\r\n  - nip: 1197690766\r\n    token: 0012e4\r\n');
    expect(await sellers[0].token()).toBe('0012e4');
  });

  test('lists sellers of every kind of context, and the variables add one', async () => {
    const { sellers } = await fromFile(
      'sellers:\n- &first\n  nip: 1197690766-00017\n  cert_file: a.p12\n- <<: *first\n  nip: 1197690766-DE123456789\n',
      { KSEF_NIP: '1197690766' },
    );
    expect(sellers.map(({ context }) => context.type)).toEqual(['InternalId', 'NipVatUe', 'Nip']);
    expect(sellers.map(({ certFile }) => certFile)).toEqual([join(folder, 'a.p12'), join(folder, 'a.p12'), undefined]);
  });

  test('gives way to a variable', async () => {
    const { sending } = await fromFile('sending: {batch_window: 1s, compression: zip}', { KSEF_BATCH_WINDOW: '2s' });
    expect(sending).toMatchObject({ batchWindow: 2000, compression: 'zip' });
  });

  test.each(['', '# nothing yet\n', '---\nsending:\nsellers: ~\n'])('may be as empty as %j', async (contents) => {
    expect((await fromFile(contents)).sellers).toEqual([]);
  });

  test.each([
    ['sending:\n  batch_windw: 1s', /^sending.batch_windw is not a setting. Did you mean batch_window\?/],
    ['sending:\n  batchWindow: 1s', /Did you mean batch_window\?/],
    ['data_dir: here', /^data_dir is not a setting. Did you mean process.data_dir\?/],
    ['sellers:\n- nip: 1197690766\n  KSEF_TOKEN: a', /^sellers\[0\].KSEF_TOKEN .*Did you mean token\?/],
    ['sellers:\n  nip: 1197690766', /^sellers must be a list/],
    ['sellers:\n- token: a', /^sellers\[0\].nip is required/],
    ['sellers:\n- nip: 1197690766\n- nip: PL1197690766', /^sellers\[1\].nip repeats 1197690766/],
    ['sending:\n\tcompression: zip', /Tabs .* line 2/],
    ['sending:\n  compression:\u00a0zip', /line 2 has a no-break space/],
    ['sellers:\n- nip: 1197690766\n  token: \u00a0abc', /line 3 has a no-break space/],
    [Buffer.from('\ufeffsending:', 'utf16le'), /UTF-16. Save it as UTF-8/],
  ])('%j is refused with its place', async (contents, message) => {
    await expect(fromFile(contents)).rejects.toThrow(message);
  });

  test('may have 2 MB and no more', async () => {
    await expect(fromFile('#'.repeat(2_000_000))).resolves.toMatchObject({ sellers: [] });
    await expect(fromFile('#'.repeat(2_000_001))).rejects.toThrow('larger than 2 MB');
  });

  test('is never quoted in an error', async () => {
    const error = await fromFile('sellers:\n- token: "hunter2\n- nip: 1').catch((error) => error);
    expect(error.message).toMatch(/cannot read the settings file/);
    expect(error.message).not.toContain('hunter2');
  });
});
