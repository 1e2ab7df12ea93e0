import { insertFiles } from '@ksef-pipeline/ledger/archive/files';
import { forgetFlow, insertRestoredSession } from '@ksef-pipeline/ledger/archive/restore';
import { lastId, slices } from '@ksef-pipeline/ledger/bulk';
import { readTallies } from '@ksef-pipeline/ledger/invoices/tallies';
import { readMeta, writeMeta } from '@ksef-pipeline/ledger/meta';
import { restoreDownloadFile } from '../sync/archived.ts';
import type { Storage } from './documents.ts';
import type { Entry } from './format.ts';
import { joinArchive, RESTORING } from './identity.ts';
import { type ListedFile, listFiles } from './keys.ts';
import { readLatest } from './latest.ts';
import { recordOf } from './manifest.ts';
import { type ArchiveFile, type Problem, readDownloadFiles, readFile } from './read-file.ts';
import { restoreRows } from './restore-rows.ts';

export interface Restored {
  files: number;
  /** What the ledger now holds, by status. */
  invoices: Record<string, number>;
  downloads: number;
  /** Files that were left out. */
  problems: Problem[];
}

const ROWS_PER_WRITE = 500;

/**
 * Rebuilds an empty ledger, or goes on where a restore was cut short. An invoice that was replayed is in several
 * files, and the first word on it stands: so acceptances come first, then what else is newest, and twins last.
 */
export async function restoreLedger(storage: Storage, onFile: () => void = () => {}): Promise<Restored> {
  const { ledger, archive } = storage;
  const restoring = new Restoring(storage, await begin(storage), onFile);
  const withFailures: { listed: ListedFile; endedAtMs: number }[] = [];
  for await (const file of readLatest(archive, {})) {
    await restoring.take(file, (status) => status === 'accepted');
    if ('problem' in file || file.entries.every(({ status }) => status === 'accepted')) continue;
    withFailures.push({ listed: file.listed, endedAtMs: file.contents.session?.ended_at_ms ?? 0 });
  }
  const unsent = (await listFiles(archive, 'unsent', {})).sort((a, b) => b.revision - a.revision);
  const failed = withFailures.sort((a, b) => b.endedAtMs - a.endedAtMs).map(({ listed }) => listed);
  for (const listed of [...unsent, ...failed]) {
    await restoring.take(await readFile(archive, listed), (status) => status !== 'accepted' && status !== 'twin');
  }
  for (const listed of unsent) await restoring.take(await readFile(archive, listed), (status) => status === 'twin');
  await restoring.takeDownloads();

  // While a file is damaged, the restore may be run again once it is mended.
  const problems = [...restoring.problems.values()];
  await ledger.write(async (tx) => {
    await forgetFlow(tx);
    await writeMeta(tx, RESTORING, problems.length > 0 && 'damaged');
  });
  const invoices: Restored['invoices'] = {};
  for (const { status, count } of await readTallies(ledger)) invoices[status] = (invoices[status] ?? 0) + count;
  return { files: restoring.keys.size, invoices, downloads: restoring.downloads, problems };
}

async function begin(storage: Storage): Promise<string> {
  const { ledger, archive } = storage;
  if ((await lastId(ledger, 'invoices')) > 0 && !(await readMeta(ledger, RESTORING))) {
    throw new Error('The ledger is not empty. Restore into a new KSEF_DATA_DIR or database.');
  }
  let isEmpty = true;
  for await (const _ of archive.list('')) {
    isEmpty = false;
    break;
  }
  if (isEmpty) throw new Error(`There is no archive at ${archive.location}. Check KSEF_ARCHIVE_DIR or S3_BUCKET.`);
  const environment = await joinArchive(storage, true);
  await ledger.write((tx) => writeMeta(tx, RESTORING, 'unfinished'));
  return environment;
}

class Restoring {
  readonly keys = new Set<string>();
  readonly problems = new Map<string, Problem>();
  downloads = 0;
  readonly #storage: Storage;
  readonly #environment: string;
  readonly #onFile: () => void;

  constructor(storage: Storage, environment: string, onFile: () => void) {
    this.#storage = storage;
    this.#environment = environment;
    this.#onFile = onFile;
  }

  async take(file: ArchiveFile | Problem, isWanted: (status: Entry['status']) => boolean): Promise<void> {
    const { key } = file;
    if ('problem' in file) return void this.problems.set(key, file);
    const { environment } = file.contents;
    if (environment !== this.#environment) {
      return void this.problems.set(key, { key, problem: `it is of the ${environment} environment` });
    }
    if (!this.keys.has(key)) await this.#register(file);
    const entries = file.entries.filter(({ status }) => isWanted(status));
    for (const slice of slices(entries, ROWS_PER_WRITE)) {
      await this.#storage.ledger.write((tx) => restoreRows(tx, file, slice));
    }
  }

  async takeDownloads(): Promise<void> {
    for await (const { key, bytes } of readDownloadFiles(this.#storage.archive, {})) {
      const { invoices, problems } = await restoreDownloadFile(this.#storage, key, bytes);
      if (problems.length > 0) this.problems.set(key, { key, problem: problems.join('; ') });
      this.downloads += invoices;
      this.keys.add(key);
      this.#onFile();
    }
  }

  async #register(file: ArchiveFile): Promise<void> {
    const { session, context, revision, purged } = file.contents;
    await this.#storage.ledger.write(async (tx) => {
      if (session) await insertRestoredSession(tx, { ...session, context, revision, queue: null, hold: null }, purged);
      await insertFiles(tx, [recordOf(file, file.contents)]);
    });
    this.keys.add(file.key);
    this.#onFile();
  }
}
