import type { Store } from '@ksef-pipeline/archive/store';
import type { ExportContents, InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { advanceCheckpoint } from '@ksef-pipeline/ledger/downloads/checkpoints';
import { addRoles, attachBundle, insertDownloads, readKnown } from '@ksef-pipeline/ledger/downloads/rows';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { DownloadRow } from '@ksef-pipeline/ledger/migrations/005-downloads';
import { announceEvents } from '@ksef-pipeline/ledger/outbox';
import { bundleDay, type Downloaded, writeBundle } from './bundle.ts';
import { downloadRow, renderDownload } from './download-row.ts';
import type { Reader } from './reader.ts';
import { type Role, roleBit } from './roles.ts';
import type { Stretch } from './stretch.ts';

/** Where one context's downloads come from and go. */
export interface Downloader extends Reader {
  archive: Store;
  /** Told how many invoices were just stored for the first time. */
  onStored(count: number): void;
}

/** A bundle is one transaction, and is inflated whole to read one invoice. */
const BUNDLE_INVOICES_MAX = 250;
const BUNDLE_BYTES_MAX = 4_000_000;

/** Those of a stretch's invoices that the context has no row for. The others gain the role. */
export async function withoutRepeats(
  { core, context }: Reader,
  role: Role,
  invoices: InvoiceMetadata[],
): Promise<Map<string, InvoiceMetadata>> {
  const wanted = new Map<string, InvoiceMetadata>();
  const bit = roleBit(role);
  for (const slice of slices(invoices, 1000)) {
    const numbers = slice.map((invoice) => invoice.ksefNumber);
    const known = await readKnown(core.ledger, context, numbers);
    const lackingRole = [...known.values()].filter((row) => !(row.roles & bit)).map((row) => row.id);
    if (lackingRole.length > 0) await core.ledger.write((tx) => addRoles(tx, lackingRole, bit));
    for (const invoice of slice) if (!known.has(invoice.ksefNumber)) wanted.set(invoice.ksefNumber, invoice);
  }
  return wanted;
}

/**
 * Stores the wanted invoices of a stretch a bundle at a time, and moves the checkpoint in the same transactions, up to
 * the first invoice that is not stored yet. One for which no XML comes is stored as owed, and holds up no other.
 */
export async function storeStretch(
  downloader: Downloader,
  feed: { role: Role; fromMs: number },
  { wanted, throughMs }: { wanted: Map<string, InvoiceMetadata> } & Pick<Stretch, 'throughMs'>,
  bodies: ReturnType<ExportContents['invoices']>,
): Promise<void> {
  const { context, core } = downloader;
  const rowOf = (invoice: InvoiceMetadata) => downloadRow(invoice, context, roleBit(feed.role), core.clock.nowMs());
  const advance = (rows: DownloadRow[]) => {
    for (const row of rows) wanted.delete(row.ksef_number);
    const [first] = wanted.values();
    const reachedMs = Math.min(first?.storedAtMs ?? throughMs, throughMs);
    return (tx: Tx) => advanceCheckpoint(tx, { context, role: feed.role }, feed.fromMs, reachedMs);
  };

  async function* wantedBodies(): AsyncIterable<Downloaded> {
    for await (const { metadata, bytes } of wanted.size > 0 ? bodies : []) {
      if (wanted.has(metadata.ksefNumber)) yield { row: rowOf(metadata), bytes };
    }
  }
  // One bundle is gathered while the one before it is being stored.
  let storing = Promise.resolve();
  try {
    for await (const bundle of inBundles(wantedBodies())) {
      await storing;
      storing = storeBundle(downloader, bundle, advance(bundle.map(({ row }) => row)));
      storing.catch(() => {});
    }
  } finally {
    await storing;
  }

  for (const owed of slices([...wanted.values()], BUNDLE_INVOICES_MAX)) {
    const rows = owed.map((invoice) => ({ ...rowOf(invoice), retry_at_ms: core.clock.nowMs() }));
    await core.ledger.write((tx) => recordRows(tx, rows));
  }
  wanted.clear();
  await core.ledger.write(advance([]));
}

async function* inBundles(invoices: AsyncIterable<Downloaded>): AsyncIterable<Downloaded[]> {
  let bundle: Downloaded[] = [];
  let [size, day] = [0, ''];
  for await (const invoice of invoices) {
    const isFull = bundle.length >= BUNDLE_INVOICES_MAX || size >= BUNDLE_BYTES_MAX;
    if (bundle.length > 0 && (isFull || day !== bundleDay(invoice.row))) {
      yield bundle;
      [bundle, size] = [[], 0];
    }
    bundle.push(invoice);
    size += invoice.bytes.length;
    day = bundleDay(invoice.row);
  }
  if (bundle.length > 0) yield bundle;
}

/** The archive comes first, so a row never names an object that is not there. */
export async function storeBundle(
  { archive, core, onStored, signal }: Downloader,
  invoices: Downloaded[],
  alongside?: (tx: Tx) => Promise<void>,
): Promise<void> {
  const bundle = await writeBundle(archive, invoices, signal);
  const rows = invoices.map(({ row }) => ({ ...row, bundle, retry_at_ms: null }));
  const news = await core.ledger.write(async (tx) => {
    const recorded = await recordRows(tx, rows);
    await announceEvents(tx, 'invoice.downloaded', null, recorded.map(renderDownload));
    await alongside?.(tx);
    return recorded.length;
  });
  onStored(news);
}

/**
 * For rows of one context and one bundle. Another process may have stored some of them meanwhile; gives those that are
 * new, or whose XML was owed.
 */
export async function recordRows(tx: Tx, rows: DownloadRow[]): Promise<DownloadRow[]> {
  const [first] = rows;
  if (!first) return [];
  const numbers = rows.map((row) => row.ksef_number);
  const known = await readKnown(tx, first.context, numbers);
  const fresh = rows.filter((row) => !known.has(row.ksef_number));
  await insertDownloads(tx, fresh);
  const stored = [...known.values()];
  await addRoles(
    tx,
    stored.map((row) => row.id),
    first.roles,
  );
  if (first.bundle === null) return fresh;
  const owed = stored.filter((row) => row.retry_at_ms !== null);
  await attachBundle(
    tx,
    owed.map((row) => row.id),
    first.bundle,
  );
  return rows.filter((row) => known.get(row.ksef_number)?.retry_at_ms !== null);
}
