import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { run } from './harness.ts';
import { newSeller } from './seller.ts';

const folder = mkdtempSync(join(tmpdir(), 'ksef-e2e-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const verdicts = (ended) => ended.json().map(({ source, error }) => [source, error?.code ?? 'valid']);

test('a valid file needs no settings and leaves nothing behind', async () => {
  const { cwd, save, invoice, nip } = newSeller('', folder);
  const ended = await run(['validate', '--json', save('one.xml', invoice(1))], { cwd });
  expect(ended.status).toBe(0);
  expect(ended.json()).toMatchObject([
    { source: 'one.xml', status: 'valid', seller_nip: nip, invoice_number: 'FV/1', error: null },
  ]);
  expect(readdirSync(cwd)).toEqual(['one.xml']);
});

test('a folder is read as people leave it', async () => {
  const { cwd, save, invoice, event } = newSeller('', folder);
  save('in/A.XML', invoice(1));
  save('in/._A.XML', 'a resource fork');
  save('in/b/empty.xml', '');
  save('in/c.JSONL', `\ufeff${event(2).replace('\n', '\r\n')}\r\n{"xml": \r\n${event(3).trim()}`);
  save('in/d.ndjson', Buffer.from(`\ufeff${event(4)}`, 'utf16le'));
  save('in/notes.txt', 'not an invoice');
  symlinkSync(join(cwd, 'in'), join(cwd, 'in/b/loop'), 'junction');
  symlinkSync(join(cwd, 'absent'), join(cwd, 'in/gone.xml'), 'junction');
  const ended = await run(['validate', '--json', 'in'], { cwd });
  expect(verdicts(ended)).toEqual([
    [join('in', 'A.XML'), 'valid'],
    [join('in', 'b', 'empty.xml'), 'not_xml'],
    [join('in', 'c.JSONL:1'), 'valid'],
    [join('in', 'c.JSONL:3'), 'bad_event'],
    [join('in', 'c.JSONL:4'), 'valid'],
    [join('in', 'd.ndjson'), 'encoding'],
    [join('in', 'gone.xml'), 'unreadable'],
  ]);
  expect(ended.stderr).toMatch(/Skipped 2 .*loop.*notes\.txt/);
  expect(ended.status).toBe(1);
});

test('an over-long line is refused alone, and many chunks keep their order', async () => {
  const { event } = newSeller('', folder);
  const events = Array.from({ length: 1200 }, (_, number) => event(number));
  events[700] = `${'x'.repeat(16_000_001)}\n`;
  const ended = await run(['validate', '--json', '-'], { input: events.join('') });
  expect(verdicts(ended)).toEqual(events.map((_, at) => [`stdin:${at + 1}`, at === 700 ? 'too_large' : 'valid']));
});

test('for a person, it names each fault and sums up', async () => {
  const { cwd, save, invoice } = newSeller('', folder);
  const files = [save('good.xml', invoice(1)), save('late.xml', invoice(2, { issueDate: '2049-01-01' }))];
  const { stdout } = await run(['validate', ...files], { cwd });
  expect(stdout).toMatch(/invalid +late\.xml +issue_date_future: Line \d+/);
  expect(stdout).toMatch(/2 inputs in .*: 1 valid, 1 invalid/);
});

test.each([
  [['validate', 'absent.xml'], /absent\.xml does not exist/],
  [['validate', 'events.json'], /cannot tell what events\.json holds/],
  [['validate', '.'], /found no \.xml invoices/],
  [['validate'], /missing required argument/],
  [['valdate'], /Did you mean validate/],
  [['submit', '--timeout', 'soon', '-'], /--timeout.*such as/],
  [['status'], /KSEF_ENV is required/],
])('%j is exit 2 with the cause and no stack trace', async (args, cause) => {
  const { cwd, save } = newSeller('', folder);
  save('events.json', '[]');
  const { status, stdout, stderr } = await run(args, { cwd });
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/\n\s+at /);
});
