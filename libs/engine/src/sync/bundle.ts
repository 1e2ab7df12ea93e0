import { hash } from 'node:crypto';
import { keyPart, type Store } from '@ksef-pipeline/archive/store';
import { readTarball, Tarball } from '@ksef-pipeline/archive/tarball';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { DownloadRow } from '@ksef-pipeline/ledger/migrations/005-downloads';

export interface Downloaded {
  row: DownloadRow;
  bytes: Uint8Array;
}

/** What a bundle says of an invoice: enough to make its row again. */
type Entry = Omit<DownloadRow, 'id' | 'listed_at_ms' | 'bundle' | 'retry_at_ms'>;

const INDEX_FILE = 'index.json';

export function bundlePrefix(context?: string): string {
  return context === undefined ? 'downloaded/' : `downloaded/${keyPart(context)}/`;
}

/** A bundle holds one day's invoices, so that retention can remove it whole. */
export function bundleDay(row: DownloadRow): string {
  return warsawDate(row.received_at_ms);
}

export function dayOfKey(key: string): string {
  return key.split('/').slice(2, 5).join('-');
}

/** A tar.gz of one context's invoices. It is named for its bytes, so a repeat after a crash adds no second file. */
export async function writeBundle(archive: Store, invoices: Downloaded[], signal: AbortSignal): Promise<string> {
  const first = (invoices[0] as Downloaded).row;
  const index = invoices.map(({ row: { id, listed_at_ms, bundle, retry_at_ms, ...entry } }): Entry => entry);
  const tarball = new Tarball(first.received_at_ms);
  await tarball.add([
    { name: INDEX_FILE, bytes: Buffer.from(JSON.stringify(index)) },
    ...invoices.map(({ row, bytes }) => ({ name: fileName(row), bytes })),
  ]);
  const bytes = tarball.finish();
  const key = `${bundlePrefix(first.context)}${bundleDay(first).replaceAll('-', '/')}/${bundleName(bytes)}`;
  await archive.put(key, bytes, signal);
  return key;
}

/**
 * Reads invoices' XML, keeping the last bundle, which the next invoice is likely to share. It gives undefined while the
 * XML is owed, and rejects if the archive is away or lacks these very bytes.
 */
export function xmlReader(archive: Store): (row: DownloadRow) => Promise<Buffer | undefined> {
  let last = { key: '', files: new Map<string, Buffer>() };
  return async (row) => {
    const key = row.bundle;
    if (key === null) return undefined;
    if (last.key !== key) {
      const bundle = await archive.get(key);
      last = { key, files: bundle ? await readTarball(bundle) : new Map() };
    }
    const bytes = intactXml(last.files, row);
    if (bytes) return Buffer.from(bytes);
    throw new Error(`The archive at ${archive.location} lacks ${row.ksef_number} in ${key}. Run \`archive verify\`.`);
  };
}

/** The rows of a bundle's intact invoices, and what is wrong with it. */
export async function inspectBundle(
  key: string,
  bytes: Uint8Array,
): Promise<{ rows: DownloadRow[]; problems: string[] }> {
  if (!key.endsWith(bundleName(bytes))) return { rows: [], problems: ['its bytes do not match the hash in its name'] };
  const files = await readTarball(bytes);
  const index: Entry[] = JSON.parse(String(files.get(INDEX_FILE)));
  const damaged = index.filter((entry) => !intactXml(files, entry));
  const rows = index
    .filter((entry) => !damaged.includes(entry))
    .map((entry) => ({ ...entry, id: 0, listed_at_ms: entry.stored_at_ms, bundle: key, retry_at_ms: null }));
  return { rows, problems: damaged.map((entry) => `${entry.ksef_number} is absent or does not match its hash`) };
}

function intactXml(files: Map<string, Buffer>, entry: Entry): Buffer | undefined {
  const bytes = files.get(fileName(entry));
  return bytes && hash('sha256', bytes, 'base64') === entry.hash ? bytes : undefined;
}

function fileName({ ksef_number }: Entry): string {
  return `${ksef_number}.xml`;
}

function bundleName(bytes: Uint8Array): string {
  return `${hash('sha256', bytes).slice(0, 32)}.tar.gz`;
}
