import { warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { countReceivedBefore, deleteReceivedBefore, readBundleKeys } from '@ksef-pipeline/ledger/downloads/retention';
import type { Storage } from '../archive/documents.ts';
import { bundlePrefix, dayOfKey, inspectBundle } from './bundle.ts';
import { recordRows } from './store.ts';

/**
 * Forgets the downloads received before a date in Warsaw, and gives the archive's objects of those days for the caller
 * to delete. The checkpoints stay, so they are not downloaded again. Safe to repeat.
 */
export async function purgeDownloads(
  { ledger, archive, signal }: Storage,
  { before, context, dryRun }: { before: string; context?: string; dryRun: boolean },
): Promise<{ invoices: number; keys: string[] }> {
  const keys: string[] = [];
  for await (const { key } of archive.list(bundlePrefix(context), signal)) if (dayOfKey(key) < before) keys.push(key);
  const old = { context, beforeMs: warsawDayStartMs(before) };
  const invoices = await countReceivedBefore(ledger, old);
  if (!dryRun && invoices > 0) await deleteReceivedBefore(ledger, old);
  return { invoices, keys };
}

export async function verifyDownloadFile(
  key: string,
  bytes: Uint8Array,
): Promise<{ invoices: number; problems: string[] }> {
  const { rows, problems } = await inspectBundle(key, bytes);
  return { invoices: rows.length, problems };
}

/** The objects that the ledger names and the archive lacks. */
export async function missingDownloadFiles({ ledger, archive, signal }: Storage): Promise<string[]> {
  const named = new Set(await readBundleKeys(ledger));
  for await (const { key } of archive.list(bundlePrefix(), signal)) named.delete(key);
  return [...named];
}

/** Makes the rows of one object again, and announces none. Safe to repeat; `invoices` counts those that were lacking. */
export async function restoreDownloadFile(
  { ledger }: Pick<Storage, 'ledger'>,
  key: string,
  bytes: Uint8Array,
): Promise<{ invoices: number; problems: string[] }> {
  const { rows, problems } = await inspectBundle(key, bytes);
  return { invoices: (await ledger.write((tx) => recordRows(tx, rows))).length, problems };
}
