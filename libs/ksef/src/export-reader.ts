import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Api } from './api.ts';
import type { CallResult } from './call.ts';
import { invoiceMetadata } from './download-routes.ts';
import type { ExportContents, ExportOptions, ExportPackage, InvoiceMetadata, StartedExport } from './downloads.ts';
import { sha256 } from './encryption.ts';
import { describeError, done, unknown } from './exchange.ts';
import { type DownloadedParts, downloadParts } from './export-parts.ts';
import { parseJson } from './replies.ts';
import { untar } from './untar.ts';

type Files = () => AsyncIterable<{ name: string; bytes: Buffer }>;

const METADATA_FILE = '_metadata.json';
const INFLATED_BYTES_MAX = 10_000_000_000;
const FILE_BYTES_MAX = 64_000_000;
/** An export holds 10,000 invoices and their list; the rest is room for folders and for a higher limit. */
const ENTRIES_MAX = 100_000;
const METADATA_PER_TURN = 250;

/** The list may come last in the archive, so a first pass finds it and checks everything, and a second gives the invoices. */
export async function readExport(
  api: Api,
  started: StartedExport,
  ready: ExportPackage,
  options: ExportOptions,
): Promise<CallResult<ExportContents>> {
  const { signal, inflatedBytesMax = INFLATED_BYTES_MAX } = options;
  let downloaded: DownloadedParts | undefined;
  try {
    downloaded = await downloadParts(api, ready.parts, started.key, options);
    const { read, dispose } = downloaded;
    const files: Files = async function* () {
      if (ready.parts.length > 0)
        yield* untar(read(), { inflatedBytesMax, fileBytesMax: FILE_BYTES_MAX, entriesMax: ENTRIES_MAX }, signal);
    };
    const { metadata, hashes } = await survey(files);
    if (metadata.length !== ready.invoiceCount) {
      throw new Error(`it lists ${metadata.length} invoices, and its status says ${ready.invoiceCount}`);
    }
    const isPresent = (invoice: InvoiceMetadata) => hashes.get(fileName(invoice)) === invoice.hash;
    const missing = started.metadataOnly ? [] : metadata.filter((invoice) => !isPresent(invoice));
    return done({ metadata, missing, invoices: () => invoices(files, metadata.filter(isPresent)), dispose });
  } catch (error) {
    await downloaded?.dispose();
    signal.throwIfAborted();
    return unknown(`Export ${started.reference} cannot be read: ${describeError(error)}`);
  }
}

function fileName({ ksefNumber }: InvoiceMetadata): string {
  return `${ksefNumber}.xml`;
}

async function survey(files: Files): Promise<{ metadata: InvoiceMetadata[]; hashes: Map<string, string> }> {
  const hashes = new Map<string, string>();
  let metadata: InvoiceMetadata[] = [];
  for await (const { name, bytes } of files()) {
    if (name === METADATA_FILE) metadata = await readMetadata(bytes);
    else if (!hashes.has(name)) hashes.set(name, sha256(bytes));
  }
  return { metadata, hashes };
}

async function readMetadata(bytes: Buffer): Promise<InvoiceMetadata[]> {
  const listed = z.object({ invoices: z.array(z.unknown()) }).safeParse(parseJson(bytes)).data?.invoices;
  if (!listed) throw new Error(`its ${METADATA_FILE} holds no list of invoices`);
  const metadata: InvoiceMetadata[] = [];
  for (const [index, item] of listed.entries()) {
    if (index % METADATA_PER_TURN === 0) await setImmediate();
    const parsed = invoiceMetadata.safeParse(item);
    if (!parsed.success)
      throw new Error(
        `invoice ${index + 1} in its ${METADATA_FILE} has a bad "${parsed.error.issues[0]?.path.join('.')}"`,
      );
    metadata.push(parsed.data);
  }
  return metadata;
}

async function* invoices(files: Files, present: InvoiceMetadata[]): ReturnType<ExportContents['invoices']> {
  const awaited = new Map(present.map((invoice) => [fileName(invoice), invoice]));
  if (awaited.size === 0) return;
  for await (const { name, bytes } of files()) {
    const metadata = awaited.get(name);
    awaited.delete(name);
    if (metadata) yield { metadata, bytes };
  }
}
