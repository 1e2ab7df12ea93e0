import { readFileKeys } from '@ksef-pipeline/ledger/archive/files';
import pLimit from 'p-limit';
import { missingDownloadFiles, verifyDownloadFile } from '../sync/archived.ts';
import type { Storage } from './documents.ts';
import { isSelected, listFiles, type Selection } from './keys.ts';
import { missingVolumes, revisionsOf } from './latest.ts';
import { type Problem, readDownloadFiles, readFile } from './read-file.ts';

export interface Verified {
  files: number;
  bytes: number;
  /** Hashes that were checked: an invoice counts once for each revision of its session. */
  invoices: number;
  upos: number;
  downloads: number;
  problems: Problem[];
}

const FILES_AT_ONCE = 2;
const KEYS_PER_READ = 5000;

/** Checks every hash of every file, and that the archive has each file which the ledger counts on. */
export async function verifyArchive(
  { ledger, archive }: Storage,
  selection: Selection,
  onProgress: (share: number) => void = () => {},
): Promise<Verified> {
  // The ledger is asked first, so that a file which is written meanwhile cannot seem to be missing.
  const expected = await expectedKeys(ledger, selection);
  const sent = await listFiles(archive, 'sent', selection);
  const listed = [...sent, ...(await listFiles(archive, 'unsent', selection))];
  for (const { key } of listed) expected.delete(key);
  const lostDownloads = (await missingDownloadFiles({ ledger, archive })).filter((key) => isSelected(key, selection));
  const problems = [...expected, ...lostDownloads].map((key) => ({ key, problem: 'it is missing' }));
  problems.push(...revisionsOf(sent).flatMap(([latest = []]) => missingVolumes(latest) ?? []));

  const verified = { files: 0, bytes: 0, invoices: 0, upos: 0, downloads: 0, problems };
  const limit = pLimit(FILES_AT_ONCE);
  const checks = limit.map(listed, async (name) => {
    const file = await readFile(archive, name);
    onProgress(++verified.files / listed.length);
    if ('problem' in file) return void problems.push(file);
    verified.bytes += file.size;
    verified.invoices += file.bodies;
    verified.upos += file.contents.upos.length;
  });
  await checks.finally(limit.clearQueue);
  for await (const { key, bytes } of readDownloadFiles(archive, selection)) {
    const { invoices, problems: found } = await verifyDownloadFile(key, bytes);
    verified.files += 1;
    verified.bytes += bytes.length;
    verified.downloads += invoices;
    problems.push(...found.map((problem) => ({ key, problem })));
  }
  return verified;
}

async function expectedKeys(ledger: Storage['ledger'], selection: Selection): Promise<Set<string>> {
  const expected = new Set<string>();
  for (let after: string | undefined = ''; after !== undefined; ) {
    const keys = await readFileKeys(ledger, after, KEYS_PER_READ);
    for (const key of keys) if (isSelected(key, selection)) expected.add(key);
    after = keys.at(-1);
  }
  return expected;
}
