import { hash } from 'node:crypto';
import { keyPart } from '@ksef-pipeline/archive/store';
import { inflate, Tarball, type TarFile } from '@ksef-pipeline/archive/tarball';
import type { ArchivedRow } from '@ksef-pipeline/ledger/archive/due';
import type { FileRecord } from '@ksef-pipeline/ledger/archive/files';
import { type Block, readGzippedUpo, readInvoiceBodies, type Storage } from './documents.ts';
import type { Contents } from './format.ts';
import { type FileName, keyOf } from './keys.ts';
import { CONTENTS, entryOf, MANIFEST, recordOf } from './manifest.ts';

/** What goes into one file, or into several volumes if it is large. */
export interface Bundle {
  name: Omit<FileName, 'volume' | 'volumes'>;
  about: Pick<Contents, 'environment' | 'purged' | 'session'>;
  /** The date of the files inside. */
  dateMs: number;
  /** In the order of ids. */
  rows: ArchivedRow[];
  /** The sessions whose UPO it holds. */
  upoReferences: string[];
}

/** A volume is built in memory, and read there whole by `verify` and `restore`. */
const VOLUME_BYTES = 64_000_000;
/** What must be fetched and inflated to read one invoice. */
const BLOCK_BYTES = 256_000;

/** The same bundle gives the same bytes and keys, so writing it again changes nothing. */
export async function writeFiles(to: Storage, bundle: Bundle): Promise<FileRecord[]> {
  const volumes = volumesOf(bundle.rows);
  const records: FileRecord[] = [];
  for (const [index, rows] of volumes.entries()) {
    const upoReferences = index === 0 ? bundle.upoReferences : [];
    const { bytes, contents } = await buildVolume(to, { ...bundle, rows, upoReferences });
    const key = keyOf({ ...bundle.name, volume: index + 1, volumes: volumes.length }, bytes);
    await to.archive.put(key, bytes, to.signal);
    records.push(recordOf({ key, day: bundle.name.day, size: bytes.length }, contents));
  }
  return records;
}

function volumesOf(rows: ArchivedRow[]): ArchivedRow[][] {
  const volumes: ArchivedRow[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const row of rows) {
    if (bytes + row.body_size > VOLUME_BYTES) {
      volumes.push([]);
      bytes = 0;
    }
    volumes.at(-1)?.push(row);
    bytes += row.body_size;
  }
  return volumes;
}

async function buildVolume(from: Storage, bundle: Bundle): Promise<{ bytes: Buffer; contents: Contents }> {
  const { name, context, revision } = bundle.name;
  const tarball = new Tarball(bundle.dateMs);
  const folder = `${keyPart(name)}/`;
  const { blocks, manifest } = await addInvoices(from, tarball, folder, bundle.rows);
  const upos = await addUpos(from, tarball, folder, bundle.upoReferences);
  const contents: Contents = { format: 1, ...bundle.about, context, revision, upos, blocks };
  await tarball.add([
    { name: folder + MANIFEST, bytes: manifest },
    { name: folder + CONTENTS, bytes: Buffer.from(`${JSON.stringify(contents)}\n`) },
  ]);
  return { bytes: await tarball.finish(), contents };
}

async function addInvoices(from: Storage, tarball: Tarball, folder: string, rows: ArchivedRow[]) {
  const blocks: Block[] = [];
  const manifest: Buffer[] = [];
  const timeOf = isoTimes();
  let block = { firstId: 0, files: [] as TarFile[], bytes: 0 };
  async function endBlock(): Promise<void> {
    if (block.files.length === 0) return;
    const { offset, size } = await tarball.add(block.files);
    blocks.push([block.firstId, offset, size]);
    block = { firstId: 0, files: [], bytes: 0 };
  }
  for await (const bodies of readInvoiceBodies(from, rows)) {
    from.signal?.throwIfAborted();
    let lines = '';
    for (const { invoice, bytes } of bodies) {
      if (!bytes && invoice.body_size > 0 && invoice.status !== 'twin') {
        throw new Error(`The body of invoice ${invoice.id} is missing from the ledger`);
      }
      const file = bytes && `invoices/${invoice.id}.xml`;
      lines += `${JSON.stringify(entryOf(invoice, file, timeOf))}\n`;
      if (!bytes) continue;
      block.firstId ||= invoice.id;
      block.files.push({ name: folder + file, bytes });
      block.bytes += bytes.length;
      if (block.bytes >= BLOCK_BYTES) await endBlock();
    }
    manifest.push(Buffer.from(lines));
  }
  await endBlock();
  return { blocks, manifest: Buffer.concat(manifest) };
}

/** The ledger's gzipped pages go in as they are. */
async function addUpos(from: Storage, tarball: Tarball, folder: string, references: string[]) {
  const upos: Contents['upos'] = [];
  for (const reference of references) {
    for (const [index, gzipped] of (await readGzippedUpo(from, reference)).entries()) {
      const xml = await inflate(gzipped);
      const file = `upo/${keyPart(reference)}-${index + 1}.xml`;
      const range = await tarball.addGzipped(folder + file, gzipped, xml.length);
      upos.push({ file, reference, page: index + 1, hash: hash('sha256', xml, 'base64'), ...range });
    }
  }
  return upos;
}

/** Invoices that came or were settled together share their times, and spelling one takes a microsecond. */
function isoTimes(): (ms: number) => string {
  const known = new Map<number, string>();
  return (ms) => {
    const time = known.get(ms) ?? new Date(ms).toISOString();
    known.set(ms, time);
    return time;
  };
}
