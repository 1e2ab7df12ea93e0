import type { Ledger } from '@ksef-pipeline/ledger/ledger';

/** Says why intake must pause, if the ledger's disk is nearly full. */
export async function storageShortage(ledger: Ledger, freeBytesMin: number): Promise<string | undefined> {
  const freeBytes = await ledger.freeBytes();
  if (freeBytes === undefined || freeBytes >= freeBytesMin) return undefined;
  return `Only ${Math.floor(freeBytes / 1e6)} MB are free where the ledger is kept`;
}
