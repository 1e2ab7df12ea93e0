import { hash } from 'node:crypto';
import type { ExportContents, InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { postponeOwed, readOwed } from '@ksef-pipeline/ledger/downloads/rows';
import type { Reader } from './reader.ts';
import { readShare } from './share.ts';
import { type Downloader, storeBundle } from './store.ts';

const RETRY_MIN_MS = 900_000;
const OWED_PER_RUN_MAX = 50;

/** One call for each. Those that KSeF does not give are left out. */
export async function* downloadSingly(
  reader: Reader,
  invoices: InvoiceMetadata[],
): ReturnType<ExportContents['invoices']> {
  for (const metadata of invoices) {
    const bytes = await download(reader, metadata.ksefNumber, metadata.hash);
    if (bytes) yield { metadata, bytes };
  }
}

/** Asks again for XML that is owed and due, as far as the hour's budget goes. Each failure lengthens the next wait. */
export async function collectOwed(downloader: Downloader, dueByMs: number): Promise<void> {
  const { context, core } = downloader;
  const owed = await readOwed(core.ledger, context, dueByMs, OWED_PER_RUN_MAX);
  for (const row of owed) {
    if ((await readShare(downloader, 'invoiceDownload')).left === 0) return;
    // Put off first, so that one whose call keeps failing goes behind the others.
    const nowMs = core.clock.nowMs();
    const waitMs = Math.min(Math.max(nowMs - row.listed_at_ms, RETRY_MIN_MS), DAY_MS);
    await core.ledger.write((tx) => postponeOwed(tx, row.id, nowMs + waitMs));
    const bytes = await download(downloader, row.ksef_number, row.hash);
    if (bytes) await storeBundle(downloader, [{ row, bytes }]);
  }
}

async function download(reader: Reader, ksefNumber: string, listedHash: string): Promise<Buffer | undefined> {
  const answer = await reader.ask('invoiceDownload', (call) => reader.ksef.downloadInvoice(ksefNumber, call));
  if (answer.kind === 'done' && hash('sha256', answer.value, 'base64') === listedHash) return answer.value;
  const cause = answer.kind === 'done' ? 'its bytes do not match its listed hash' : answer.message;
  const fields = { context: reader.context, ksef_number: ksefNumber };
  reader.core.log.warn(fields, `KSeF lists an invoice and does not give it: ${cause}. It will be asked for again`);
  return undefined;
}
