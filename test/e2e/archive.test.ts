import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { decodeSegment } from '@ksef-pipeline/ledger/segment-codec';
import { expect, test } from 'vitest';
import { installationOf } from './archive-steps.ts';
import { useSimulator } from './fixture.ts';
import { run, startServe } from './harness.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0', '--online-ms', '0']);
const upTo = (count: number) => Array.from({ length: count }, (_, number) => number);

test('submit leaves an archive that tar reads, and bodies then come from it unnoticed', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  await site.reject(seller.invoice(150));
  const events = [...upTo(300).map((number) => seller.event(number)), seller.event(300, { urgent: true })];
  const outcomes = await site.submit(events, 1);
  const [{ session_reference: reference }] = outcomes;

  expect(site.archived()).toHaveLength(2);
  const file = site.archived().find((path) => path.includes(reference));
  expect(relative(site.archiveDir, file)).toMatch(new RegExp(`^sent.${seller.nip}.\\d{4}.\\d\\d.\\d\\d.${reference}`));
  execFileSync('tar', ['-xzf', relative(seller.cwd, file)], { cwd: seller.cwd });
  const unpacked = (name: string) => readFileSync(join(seller.cwd, reference, name), 'utf8');
  const lines = unpacked('manifest.jsonl').trim().split('\n');
  const manifest = lines.map((line) => JSON.parse(line));
  expect(manifest.map((entry) => unpacked(entry.file))).toEqual(upTo(300).map((number) => seller.invoice(number)));
  const verdict = ({ id, status, client_ref, ksef_number = null }) => ({ id, status, client_ref, ksef_number });
  expect(manifest.map(verdict)).toEqual(outcomes.slice(0, 300).map(verdict));
  const upo = unpacked(`upo/${reference}-1.xml`);
  expect(upo).toContain(outcomes[299].ksef_number);

  const asked = [0, 149, 150, 299, 300];
  const held = await site.inspect(
    asked.map((number) => outcomes[number].id),
    reference,
  );
  expect(held).toMatchObject({ xml: asked.map((number) => seller.invoice(number)), upo, upos: [] });
  const left = held.segments.map(({ bytes }) => decodeSegment(bytes).toString().replaceAll('\0', ''));
  expect(left).toEqual([seller.invoice(150)]);

  await site.reject();
  await site.command(['replay', String(outcomes[150].id)]);
  const [replayed] = await site.submit([seller.event(150)]);
  expect(await site.inspect([replayed.id])).toMatchObject({ xml: [seller.invoice(150)], segments: [] });
  expect(await site.report(['archive', 'verify'])).toMatchObject({ files: 3, invoices: 302, upos: 3, problems: [] });
});

test('verify names a changed invoice, a cut file and a missing one, and restore goes on once they are mended', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  for (const number of upTo(4)) await site.submit([seller.event(number)]);
  cpSync(site.archiveDir, join(seller.cwd, 'copy'), { recursive: true });
  const [changed, cut, missing] = site.archived();
  const tar = gunzipSync(readFileSync(changed)).toString('latin1');
  writeFileSync(changed, gzipSync(Buffer.from(tar.replace('<P_2>FV', '<P_2>XX'), 'latin1')));
  writeFileSync(cut, readFileSync(cut).subarray(0, 900));
  rmSync(missing);

  const { problems } = await site.report(['archive', 'verify'], 1);
  expect(Object.fromEntries(problems.map(({ key, problem }) => [basename(key), problem]))).toEqual({
    [basename(changed)]: expect.stringMatching(/invoices\/\d+\.xml does not have the hash/),
    [basename(cut)]: expect.stringMatching(/damaged/),
    [basename(missing)]: 'it is missing',
  });

  expect((await site.command(['archive', 'restore'], 2)).stderr).toContain('not empty');
  site.dropLedger();
  expect(await site.report(['archive', 'restore'], 1)).toMatchObject({ invoices: { accepted: 1 } });
  cpSync(join(seller.cwd, 'copy'), site.archiveDir, { recursive: true });
  expect(await site.report(['archive', 'restore'])).toMatchObject({ invoices: { accepted: 4 }, problems: [] });
});

test('a restored ledger knows every claim, and sends nothing again', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller, { KSEF_ISSUED_NOT_BEFORE: '2026-01-01' });
  const event = (client_ref: string, xml: string) => `${JSON.stringify({ client_ref, xml })}\n`;
  const mended = seller.invoice(3, { seed: 77 });
  await site.plant(seller.invoice(4), seller.invoice(5, { seed: 78 }));
  await site.reject(seller.invoice(1), seller.invoice(2), seller.invoice(3));
  const early = event('early', seller.invoice(6, { issueDate: '2025-10-01' }));
  const events = [...upTo(6).map((number) => seller.event(number)), early];
  const first = await site.submit(events, 1);
  await site.reject();
  await site.command(['invoices', 'cancel', String(first[6].id)]);
  await site.command(['replay', String(first[2].id)]);
  const later = [event('twin', seller.invoice(0)), event('order-3', mended)];
  await site.submit(later);
  const before = await site.submit([...events, ...later], 1);
  expect(before.map(({ status }) => status).join(' ')).toBe(
    'accepted rejected accepted rejected accepted conflict cancelled accepted accepted',
  );
  const { rows } = await site.inspect();
  const sessions = await site.sessionsAtKsef();

  site.dropLedger();
  await site.command(['archive', 'restore']);
  const lasting = ({ segment_id, body_offset, input_digest, ...row }) => row;
  expect((await site.inspect()).rows.map(lasting)).toEqual(rows.map(lasting));
  const [reused] = await site.submit([event('twin', seller.invoice(9))], 1);
  expect(reused.error).toMatchObject({ code: 'client_ref_reused' });
  expect(await site.submit([...events, ...later], 1)).toEqual(before);
  expect(await site.sessionsAtKsef()).toBe(sessions);
  const duplicate = await site.inspect([before[4].id, before[7].id], String(before[4].session_reference));
  expect(duplicate.xml).toEqual([seller.invoice(4), seller.invoice(0)]);
  expect(duplicate.upo).toContain(before[4].ksef_number);

  await site.command(['replay', String(first[1].id)]);
  expect(await site.submit([seller.event(1)])).toMatchObject([{ id: first[1].id, status: 'accepted' }]);
});

test('a session of large invoices is split into volumes, and a missing one is noticed with no ledger', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  const large = (number: number) => seller.invoice(number).replace('<Naglowek>', `${' '.repeat(950_000)}<Naglowek>`);
  const outcomes = await site.submit(upTo(70).map((number) => `${JSON.stringify({ xml: large(number) })}\n`));
  expect(
    site
      .archived()
      .map((file) => /\.(\dof\d)\./.exec(file)?.[1])
      .sort(),
  ).toEqual(['1of2', '2of2']);
  const { xml, segments } = await site.inspect([outcomes[0].id, outcomes[69].id]);
  expect([xml[0] === large(0), xml[1] === large(69), segments]).toEqual([true, true, []]);

  site.dropLedger();
  rmSync(site.archived()[0]);
  const { problems } = await site.report(['archive', 'verify'], 1);
  expect(problems).toMatchObject([{ problem: 'only 1 of its 2 volumes are there' }]);
});

test('bodies stay in the ledger while the store is not its archive, and a lost file is written again', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  const patient = installationOf(seller, { KSEF_ARCHIVE_PRUNE_AFTER: '1h' });
  await patient.submit([seller.event(1)]);
  const [file] = site.archived();
  const bytes = readFileSync(file);

  renameSync(site.archiveDir, `${site.archiveDir}-unmounted`);
  const away = await site.command(['submit', '-'], 0, seller.event(2));
  expect(away.stderr).toContain('is not the archive that this ledger began');
  expect((await site.inspect()).segments).toHaveLength(2);

  await site.command(['archive', 'write', '--adopt']);
  expect(readFileSync(file)).toEqual(bytes);
  expect((await site.inspect()).segments).toEqual([]);
  expect(await site.report(['archive', 'verify'])).toMatchObject({ invoices: 2, problems: [] });

  const other = { KSEF_ARCHIVE_DIR: site.archiveDir, KSEF_DATA_DIR: join(seller.cwd, 'other'), KSEF_ENV: 'production' };
  const refused = await run(['archive', 'restore'], { env: other });
  expect([refused.status, refused.stderr]).toEqual([
    2,
    expect.stringContaining('belongs to the simulator environment'),
  ]);
});

test('a session that cannot be written holds up no other, and a repeat after a crash adds no file', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller, { KSEF_ARCHIVE_PRUNE_AFTER: '1h' });
  const unwritable = installationOf(seller, { KSEF_ARCHIVE_DIR: join(seller.cwd, seller.save('a-file', '')) });
  for (const number of upTo(2)) await unwritable.submit([seller.event(number)]);
  const [first] = (await site.inspect()).segments;
  cpSync(site.dataDir, join(seller.cwd, 'unarchived'), { recursive: true });
  await site.command(['archive', 'write']);
  const files = site.archived().sort();

  // The files are there and the ledger does not know it, as after a kill between the two.
  site.dropLedger();
  renameSync(join(seller.cwd, 'unarchived'), site.dataDir);
  const { session_reference } = (await site.report(['invoices', 'show', 'order-0'])) as Record<string, string>;
  const damaged = files.find((file) => file.includes(session_reference));
  writeFileSync(damaged, 'other bytes');
  const eager = installationOf(seller);
  expect((await eager.command(['archive', 'write'], 2)).stderr).toContain(`${session_reference} cannot be archived`);
  expect(await site.report(['archive', 'verify'], 1)).toMatchObject({ sessions_waiting: 1 });
  expect((await site.inspect()).segments).toEqual([first]);
  rmSync(damaged);
  await eager.command(['archive', 'write']);
  expect([site.archived().sort(), (await site.inspect()).segments]).toEqual([files, []]);
});

test('backup copies a ledger that is in use, and never overwrites', async () => {
  const seller = simulator.newSeller();
  const site = installationOf(seller);
  expect((await site.command(['backup', 'none.sqlite'], 2)).stderr).toContain('there is no ledger');
  const serve = await startServe({ env: site.env });
  const events = upTo(50).map((number) => seller.event(number));
  const outcomes = await site.submit(events);
  await serve.output(/Sessions are archived/);
  const copyDir = join(seller.cwd, 'copy');
  mkdirSync(copyDir);
  expect(await site.report(['backup', join(copyDir, 'ledger.sqlite')])).toMatchObject({ invoices: 50 });
  expect((await site.command(['backup', join(copyDir, 'ledger.sqlite')], 2)).stderr).toContain('exists already');
  await serve.stop();

  const sessions = await site.sessionsAtKsef();
  expect(await installationOf(seller, { KSEF_DATA_DIR: copyDir }).submit(events)).toEqual(outcomes);
  expect(await site.sessionsAtKsef()).toBe(sessions);
});
