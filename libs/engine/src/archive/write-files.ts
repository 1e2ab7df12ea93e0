import { hash } from 'node:crypto';
import { keyPart } from '@ksef-pipeline/archive/store';
import type { TarFile } from '@ksef-pipeline/archive/tar';
import { inflate, Tarball } from '@ksef-pipeline/archive/tarball';
import type { ArchivedRow } from '@ksef-pipeline/ledger/archive/due';
import type { FileRecord } from '@ksef-pipeline/ledger/archive/files';
import { isoTime } from '../timing/iso-time.ts';
import { type Block, readGzippedUpo, readInvoiceBodies, type Storage } from './documents.ts';
import type { Contents } from './format.ts';
import { type FileName, keyOf } from './keys.ts';
import { CONTENTS, entryOf, MANIFEST, recordOf } from './manifest.ts';

/** What goes into one file, or into several volumes if it is large. */
interface Bundle {
  name: Omit<FileName, 'volume' | 'volumes'>;
  about: Pick<Contents, 'environment' | 'purged' | 'session'>;
  /** The date of the files inside. */
  dateMs: number;
  /** Their rows, in the order of ids. Read page by page, since rows that are kept cost more to collect than to pack. */
  volumes: Pages[];
}

type Pages = AsyncIterable<ArchivedRow[]> | ArchivedRow[][];

/** A volume is built in memory, and read there whole by `verify` and `restore`. */
export const VOLUME_BYTES = 64_000_000;
/** What must be fetched and inflated to read one invoice. */
const BLOCK_BYTES = 256_000;
/** Each wait for zlib's thread is a turn of the event loop, which is long while invoices are coming in. */
const BLOCKS_AT_ONCE = 3;

/** The same bundle gives the same bytes and keys, so writing it again changes nothing. */
export async function writeFiles(to: Storage, bundle: Bundle): Promise<{ records: FileRecord[]; invoices: number }> {
  const written = { records: [] as FileRecord[], invoices: 0 };
  for (const [index, pages] of bundle.volumes.entries()) {
    const { bytes, contents, invoices, bodies } = await buildVolume(to, bundle, pages, index === 0);
    if (invoices === 0 && bundle.volumes.length === 1) break;
    const key = keyOf({ ...bundle.name, volume: index + 1, volumes: bundle.volumes.length }, bytes);
    await to.archive.put(key, bytes, to.signal);
    written.records.push(recordOf({ key, day: bundle.name.day, size: bytes.length, bodies }, contents));
    written.invoices += invoices;
  }
  return written;
}

export function splitIntoVolumes<T extends { body_size: number }>(rows: T[]): T[][] {
  const volumes: T[][] = [];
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

async function buildVolume(from: Storage, bundle: Bundle, pages: Pages, isFirst: boolean) {
  const { name, context, revision } = bundle.name;
  const { purged, session } = bundle.about;
  const tarball = new Tarball(bundle.dateMs);
  const folder = `${keyPart(name)}/`;
  const { blocks, manifest, originals, counts } = await addInvoices(from, tarball, folder, pages);
  const ownUpo = isFirst && !purged && session?.reference ? [session.reference] : [];
  const upos = await addUpos(from, tarball, folder, new Set([...ownUpo, ...originals]));
  const contents: Contents = { format: 1, ...bundle.about, context, revision, upos, blocks };
  await tarball.add([
    { name: folder + MANIFEST, bytes: manifest },
    { name: folder + CONTENTS, bytes: Buffer.from(`${JSON.stringify(contents)}\n`) },
  ]);
  return { bytes: tarball.finish(), contents, ...counts };
}

async function addInvoices(from: Storage, tarball: Tarball, folder: string, pages: Pages) {
  /** Where KSeF first took the bytes of duplicates: those sessions' UPOs are their proof. */
  const originals = new Set<string>();
  const counts = { invoices: 0, bodies: 0 };
  const blocks: Block[] = [];
  const manifest: Buffer[] = [];
  const timeOf = isoTimes();
  const compressing: Promise<void>[] = [];
  let block = { firstId: 0, files: [] as TarFile[], bytes: 0 };
  async function endBlock(): Promise<void> {
    if (block.files.length === 0) return;
    const { firstId, files } = block;
    const added = tarball.add(files).then(({ offset, size }) => void blocks.push([firstId, offset, size]));
    // Its failure is met in its turn.
    added.catch(() => {});
    if (compressing.push(added) > BLOCKS_AT_ONCE) await compressing.shift();
    block = { firstId: 0, files: [], bytes: 0 };
  }
  for await (const bodies of readInvoiceBodies(from, { pages })) {
    await from.giveWay?.();
    from.signal?.throwIfAborted();
    let lines = '';
    for (const { invoice, bytes } of bodies) {
      if (!bytes && invoice.body_size > 0 && invoice.status !== 'twin') {
        throw new Error(`The body of invoice ${invoice.id} is missing from the ledger`);
      }
      const file = bytes && `invoices/${invoice.id}.xml`;
      lines += `${JSON.stringify(entryOf(invoice, file, timeOf))}\n`;
      if (!bytes) continue;
      if (invoice.original_session !== null) originals.add(invoice.original_session);
      counts.bodies += 1;
      block.firstId ||= invoice.id;
      block.files.push({ name: folder + file, bytes });
      block.bytes += bytes.length;
      if (block.bytes >= BLOCK_BYTES) await endBlock();
    }
    manifest.push(Buffer.from(lines));
    counts.invoices += bodies.length;
  }
  await endBlock();
  await Promise.all(compressing);
  return { blocks, manifest: Buffer.concat(manifest), originals, counts };
}

/** The ledger's gzipped pages go in as they are. */
async function addUpos(from: Storage, tarball: Tarball, folder: string, references: Set<string>) {
  const upos: Contents['upos'] = [];
  for (const reference of references) {
    for (const [index, gzipped] of (await readGzippedUpo(from, reference)).entries()) {
      const xml = await inflate(gzipped);
      await from.giveWay?.();
      const file = `upo/${keyPart(reference)}-${index + 1}.xml`;
      const range = tarball.addGzipped(folder + file, gzipped, xml.length);
      upos.push({ file, reference, page: index + 1, hash: hash('sha256', xml, 'base64'), ...range });
    }
  }
  return upos;
}

/** Invoices that came or were settled together share their times, and spelling one takes a microsecond. */
function isoTimes(): (ms: number) => string {
  const known = new Map<number, string>();
  return (ms) => {
    const time = known.get(ms) ?? isoTime(ms);
    known.set(ms, time);
    return time;
  };
}
