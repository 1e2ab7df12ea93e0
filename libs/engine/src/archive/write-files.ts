import { hash } from 'node:crypto';
import { keyPart } from '@ksef-pipeline/archive/store';
import { inflate, Tarball } from '@ksef-pipeline/archive/tarball';
import type { ArchivedRow } from '@ksef-pipeline/ledger/archive/due';
import type { FileRecord } from '@ksef-pipeline/ledger/archive/files';
import { type Block, readGzippedUpo, readInvoiceBodies, type Storage } from './documents.ts';
import type { Contents } from './format.ts';
import { type FileName, keyOf } from './keys.ts';
import { Listing, type OpenBlock } from './listing.ts';
import { CONTENTS, MANIFEST, recordOf } from './manifest.ts';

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
  const { blocks, listing } = await addInvoices(from, tarball, folder, pages);
  const ownUpo = isFirst && !purged && session?.reference ? [session.reference] : [];
  const upos = await addUpos(from, tarball, folder, new Set([...ownUpo, ...listing.originals]));
  const contents: Contents = { format: 1, ...bundle.about, context, revision, upos, blocks };
  await tarball.add([
    { name: folder + MANIFEST, bytes: listing.manifest() },
    { name: folder + CONTENTS, bytes: Buffer.from(`${JSON.stringify(contents)}\n`) },
  ]);
  return { bytes: tarball.finish(), contents, ...listing.counts };
}

async function addInvoices(from: Storage, tarball: Tarball, folder: string, pages: Pages) {
  const listing = new Listing(folder);
  const blocks: Block[] = [];
  const compressing: Promise<void>[] = [];
  async function compress(full: OpenBlock[]): Promise<void> {
    for (const { firstId, files } of full) {
      const added = tarball.add(files).then(({ offset, size }) => void blocks.push([firstId, offset, size]));
      // Its failure is met in its turn.
      added.catch(() => {});
      if (compressing.push(added) > BLOCKS_AT_ONCE) await compressing.shift();
    }
  }
  for await (const bodies of readInvoiceBodies(from, { pages })) {
    await from.giveWay?.();
    from.signal?.throwIfAborted();
    await compress(listing.add(bodies));
  }
  await compress(listing.end());
  await Promise.all(compressing);
  return { blocks, listing };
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
