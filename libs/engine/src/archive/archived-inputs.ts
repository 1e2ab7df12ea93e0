import type { Store } from '@ksef-pipeline/archive/store';
import { groupBy, slices } from '@ksef-pipeline/ledger/bulk';
import { CHUNK_INPUTS_MAX, type Input } from '../intake/input.ts';
import type { Entry } from './format.ts';
import type { Selection } from './keys.ts';
import { readLatest } from './latest.ts';
import type { ArchiveFile } from './read-file.ts';

export interface ArchivedInputs {
  /** The KSeF environment that they were sent to. */
  environment: string;
  account: string;
  inputs: Input[];
}

/** The invoices of the archived sessions as they first came, less those purged or cancelled. A damaged file throws. */
export async function* readArchivedInputs(archive: Store, selection: Selection): AsyncGenerator<ArchivedInputs> {
  for await (const file of readLatest(archive, selection)) {
    if ('problem' in file) throw new Error(`${file.key} cannot be read: ${file.problem}`);
    const { environment } = file.contents;
    const sent = file.entries.filter((entry) => entry.file && entry.status !== 'cancelled');
    for (const [account, entries] of groupBy(sent, (entry) => entry.account)) {
      for (const slice of slices(entries, CHUNK_INPUTS_MAX)) {
        yield { environment, account, inputs: slice.map((entry) => inputOf(entry, file)) };
      }
    }
  }
}

function inputOf(entry: Entry, { key, contents, files }: ArchiveFile): Input {
  const headers: Record<string, string> = { 'ksef-context': contents.context };
  if (entry.client_ref !== undefined) headers['ksef-client-ref'] = entry.client_ref;
  if (entry.corrects_hash !== undefined) headers['ksef-corrects-hash'] = entry.corrects_hash;
  if (entry.offline) headers['ksef-offline'] = 'true';
  // A copy, or a worker thread would be sent the whole inflated file with each invoice.
  const value = new Uint8Array(files.get(entry.file ?? '') as Buffer);
  return { value, format: 'xml', headers, source: `${key}:${entry.id}`, key: entry.input_key };
}
