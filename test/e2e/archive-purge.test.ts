import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { addDays } from '@ksef-pipeline/invoice/warsaw-time';
import { decodeSegment } from '@ksef-pipeline/ledger/segment-codec';
import { expect, test } from 'vitest';
import { filesUnder, installationOf, tomorrow } from './archive-steps.ts';
import { useSimulator } from './fixture.ts';
import { startServe } from './harness.ts';

const POLL = { timeout: 60_000 };
const simulator = useSimulator(['--batch-ms', '0']);

function archiveText(folder: string): string {
  const tarballs = filesUnder(folder).filter((file) => file.endsWith('.tar.gz'));
  return tarballs.map((file) => gunzipSync(readFileSync(file))).join('');
}

test('purge removes content from ledger and archive, spares what is owed, and still prevents a resend', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller, { KSEF_ARCHIVE_PRUNE_AFTER: '1h' });
  await site.reject(seller.invoice(1), seller.invoice(2));
  const twin = `${JSON.stringify({ client_ref: 'twin', xml: seller.invoice(0) })}\n`;
  const invalid = `${JSON.stringify({ xml: seller.invoice(5).replace('<P_1>', '<Kowalski/><P_1>') })}\n`;
  seller.save('owed.ndjson', seller.event(1));
  seller.save('secret-name.ndjson', [0, 2, 3].map((number) => seller.event(number)).join('') + twin + invalid);
  const submit = async () => (await site.command(['submit', 'owed.ndjson', 'secret-name.ndjson'], 1)).json();
  const outcomes = await submit();
  const ids = outcomes.map(({ id }) => String(id));
  await site.command(['invoices', 'dismiss', ids[2], ids[5]]);
  await site.command(['archive', 'write']);
  const { rows, segments } = await site.inspect();
  const buyer = rows.slice(1).find((row) => row.status === 'accepted' && row.buyer_id).buyer_id;
  const secrets = ['secret-name', 'Kowalski', buyer];
  const compressed = segments.map(({ bytes }) => Buffer.from(bytes.subarray(-200)));
  const inLedger = () => [...secrets, ...compressed].filter((secret) => site.ledgerFiles().includes(secret));
  expect(inLedger().length).toBeGreaterThan(secrets.length);
  expect(archiveText(site.archiveDir)).toContain(seller.invoice(0));

  const purge = (...args: string[]) => site.report(['purge', '--before', ...args]);
  expect((await site.command(['purge', '--before', addDays(tomorrow(), 1)], 2)).stderr).toContain('yet to come');
  expect(await purge(addDays(tomorrow(), -2))).toMatchObject({ invoices: 0, files: 0 });
  expect(await purge(tomorrow(), '--seller', simulator.newSeller().nip)).toMatchObject({ invoices: 0, files: 0 });
  const counts = { invoices: 5, kept_unresolved: 1, files: 3, files_left: [] };
  expect(await purge(tomorrow(), '--dry-run')).toMatchObject(counts);
  expect((await site.inspect()).rows).toEqual(rows);
  expect(await purge(tomorrow(), '--seller', seller.nip)).toMatchObject(counts);

  expect(inLedger()).toEqual([]);
  const left = await site.inspect(ids, String(outcomes[1].session_reference));
  expect(left).toMatchObject({ xml: [seller.invoice(1), ...Array(5).fill(undefined)], upo: '', upos: [] });
  expect(left.segments.map(({ bytes }) => String(decodeSegment(bytes)).replaceAll('\0', ''))).toEqual([
    seller.invoice(1),
  ]);
  const text = archiveText(site.archiveDir);
  expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
  expect(text.match(/<P_2>[^<]*/g)).toEqual(['<P_2>FV/1']);
  expect(await purge(tomorrow())).toMatchObject({ invoices: 0, files: 0 });
  expect(await site.report(['archive', 'verify'])).toMatchObject({ files: 2, invoices: 1, upos: 0, problems: [] });

  const sessions = await site.sessionsAtKsef();
  const verdicts = (all) => all.slice(0, 5).map(({ id, status, ksef_number }) => [id, status, ksef_number]);
  expect(verdicts(await submit())).toEqual(verdicts(outcomes));
  site.dropLedger();
  await site.command(['archive', 'restore']);
  expect(verdicts(await submit())).toEqual(verdicts(outcomes));
  expect(await site.sessionsAtKsef()).toBe(sessions);
});

test('beside serve, the copy that a replayed invoice left in its first session is purged too', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  await site.reject(seller.invoice(1), seller.invoice(2), seller.invoice(3));
  const ids = (
    await site.submit(
      [1, 2, 3].map((number) => seller.event(number)),
      1,
    )
  ).map(({ id }) => String(id));
  await site.reject();
  const serve = await startServe({ env: site.env });
  for (const [id, left] of [
    [ids[0], ['<P_2>FV/2', '<P_2>FV/3']],
    [ids[1], ['<P_2>FV/3']],
  ]) {
    await site.command(['replay', id]);
    await expect.poll(() => site.report(['archive', 'verify']), POLL).toMatchObject({ upos: 1, sessions_waiting: 0 });
    expect(await site.report(['purge', '--before', tomorrow()])).toMatchObject({ invoices: 1, files: 2 });
    expect(archiveText(site.archiveDir).match(/<P_2>[^<]*/g)).toEqual(left);
  }
  expect(await serve.stop()).toMatchObject({ status: 0, stderr: expect.not.stringContaining('"error"') });
});

test('downloaded invoices are verified, restored and purged too, and a session that the ledger lacks stays', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  await site.submit([seller.event(1), seller.event(2)]);
  await site.command(['sync', '--role', 'seller', '--from', addDays(tomorrow(), -2)]);
  expect(await site.report(['archive', 'verify'])).toMatchObject({ invoices: 2, downloads: 2, problems: [] });

  site.dropLedger();
  const { files_left } = await site.report(['purge', '--before', tomorrow(), '--dry-run'], 1);
  expect(files_left).toMatchObject([{ problem: expect.stringContaining('does not know its session') }]);
  expect(await site.report(['archive', 'restore'])).toMatchObject({ invoices: { accepted: 2 }, downloads: 2 });
  expect(await site.report(['purge', '--before', tomorrow()])).toMatchObject({ invoices: 2, downloads: 2, files: 2 });
  expect(archiveText(site.archiveDir)).not.toContain('<P_2>');
});
