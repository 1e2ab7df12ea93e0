import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { ByteRange, Store } from '@ksef-pipeline/archive/store';
import { inflate, readTarball } from '@ksef-pipeline/archive/tarball';
import { readFilesOfSession, readSegments, readUpoPlaces } from '@ksef-pipeline/ledger/archive/places';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { decodeSegment } from '@ksef-pipeline/ledger/segment-codec';
import type { BodyPlace } from '@ksef-pipeline/ledger/segments';
import { readUpoPages } from '@ksef-pipeline/ledger/upos';

/** The two places where a document may be. Reads reject while it is in an archive that cannot be reached. */
export interface Storage {
  ledger: Ledger;
  archive: Store;
  /** Awaited before each step of a long job, to let urgent work by. */
  giveWay?: () => Promise<void>;
  signal?: AbortSignal;
}

export type StoredInvoice = BodyPlace & Pick<InvoiceRow, 'id' | 'status' | 'hash' | 'session_id'>;

/** The first id in a block of an archive file, and where the block lies. */
export type Block = [firstId: number, offset: number, size: number];

const GROUP_BYTES = 1_000_000;
const GROUP_INVOICES_MAX = 500;

/** The bytes of an input's invoice. Undefined for an unknown id, and once they are purged. */
export async function readInvoiceXml(from: Storage, id: number): Promise<Uint8Array | undefined> {
  const inputs = await readInvoices(from.ledger, [id]);
  const twinOf = inputs[0]?.twin_of;
  const invoices = twinOf ? await readInvoices(from.ledger, [twinOf]) : inputs;
  for await (const [body] of readInvoiceBodies(from, invoices)) return body?.bytes;
  return undefined;
}

/**
 * The bodies in the order given, a megabyte or so at a time; the order of ids is the quickest. A twin has no body of
 * its own, nor has a purged invoice.
 */
export async function* readInvoiceBodies<T extends StoredInvoice>(
  from: Storage,
  invoices: T[] | { pages: AsyncIterable<T[]> | T[][] },
): AsyncGenerator<{ invoice: T; bytes: Uint8Array | undefined }[]> {
  const archived = new ArchivedBodies(from);
  for await (const group of groupsOf(Array.isArray(invoices) ? [invoices] : invoices.pages)) {
    const segments = new Map<number | null, Buffer>();
    const ids = new Set(group.map((invoice) => invoice.segment_id).filter((id) => id !== null));
    for (const row of await readSegments(from.ledger, [...ids])) {
      segments.set(row.id, decodeSegment(row.bytes));
    }
    const bodies = group.map((invoice) => ({ invoice, bytes: inSegment(invoice, segments.get(invoice.segment_id)) }));
    for (const body of bodies.filter(({ bytes }) => !bytes)) body.bytes = await archived.read(body.invoice);
    yield bodies;
  }
}

/** The XML pages of a session's UPO; none if it has none yet, or is purged. */
export async function readUpo(from: Storage, sessionReference: string): Promise<Buffer[]> {
  return Promise.all((await readGzippedUpo(from, sessionReference)).map((page) => inflate(page)));
}

export async function readGzippedUpo(from: Storage, sessionReference: string): Promise<Uint8Array[]> {
  const pages = await readUpoPages(from.ledger, sessionReference);
  if (pages.length > 0) return pages;
  const places = await readUpoPlaces(from.ledger, sessionReference);
  return Promise.all(places.map(({ key, byte_offset, size }) => readRange(from, key, { offset: byte_offset, size })));
}

/** A body that has left a segment which others still need is zeros there, and no accepted invoice starts with one. */
function inSegment(invoice: StoredInvoice, segment: Buffer | undefined): Uint8Array | undefined {
  const bytes = segment?.subarray(invoice.body_offset, invoice.body_offset + invoice.body_size);
  return invoice.status === 'accepted' && !bytes?.[0] ? undefined : bytes;
}

/** Groups end between segments, so that each is inflated once. */
async function* groupsOf<T extends StoredInvoice>(pages: AsyncIterable<T[]> | T[][]): AsyncGenerator<T[]> {
  let group: T[] = [];
  let bytes = 0;
  function add(page: T[]): T[][] {
    const full: T[][] = [];
    for (const invoice of page) {
      const startsSegment = invoice.segment_id === null || invoice.segment_id !== group.at(-1)?.segment_id;
      if (startsSegment && (bytes >= GROUP_BYTES || group.length >= GROUP_INVOICES_MAX)) {
        full.push(group);
        group = [];
        bytes = 0;
      }
      bytes += invoice.body_size + (startsSegment ? invoice.body_offset : 0);
      group.push(invoice);
    }
    return full;
  }
  for await (const page of pages) yield* add(page);
  if (group.length > 0) yield group;
}

/** Keeps the last block, which the next invoice is likely to share. */
class ArchivedBodies {
  readonly #from: Storage;
  #session: { id: number; blocks: { key: string; block: Block }[] } | undefined;
  #last: { block: Block; files: Map<string, Buffer> } | undefined;

  constructor(from: Storage) {
    this.#from = from;
  }

  async read({ id, status, session_id, body_size, hash: expected }: StoredInvoice): Promise<Uint8Array | undefined> {
    if (status !== 'accepted' || session_id === null || body_size === 0) return undefined;
    const place = (await this.#blocksOf(session_id)).findLast(({ block }) => block[0] <= id);
    if (!place) throw new Error(`Invoice ${id} is in neither the ledger nor the archive`);
    const { key, block } = place;
    if (this.#last?.block !== block) {
      const files = await readTarball(await readRange(this.#from, key, { offset: block[1], size: block[2] }));
      this.#last = { block, files: new Map([...files].map(([name, bytes]) => [posix.basename(name), bytes])) };
    }
    const bytes = this.#last.files.get(`${id}.xml`);
    if (bytes && hash('sha256', bytes, 'base64') === expected) return Buffer.from(bytes);
    throw new Error(`Invoice ${id} is damaged in the archive's file ${key}. Run \`archive verify\`.`);
  }

  async #blocksOf(id: number): Promise<{ key: string; block: Block }[]> {
    if (this.#session?.id !== id) {
      const files = await readFilesOfSession(this.#from.ledger, id);
      const blocks = files.flatMap(({ key, blocks }) =>
        (JSON.parse(blocks) as Block[]).map((block) => ({ key, block })),
      );
      this.#session = { id, blocks: blocks.sort((a, b) => a.block[0] - b.block[0]) };
    }
    return this.#session.blocks;
  }
}

async function readRange({ archive, signal }: Storage, key: string, range: ByteRange): Promise<Buffer> {
  const bytes = await archive.get(key, { range, signal });
  if (!bytes) throw new Error(`The archive at ${archive.location} lacks ${key}. Run \`archive verify\`.`);
  return bytes;
}
