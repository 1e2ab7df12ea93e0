import type { TarFile } from '@ksef-pipeline/archive/tar';
import type { ArchivedRow } from '@ksef-pipeline/ledger/archive/due';
import { entryOf } from './manifest.ts';

/** Files that are compressed together. */
export interface OpenBlock {
  firstId: number;
  files: TarFile[];
  bytes: number;
}

type Body = { invoice: ArchivedRow; bytes: Uint8Array | undefined };

/** What must be fetched and inflated to read one invoice. */
const BLOCK_BYTES = 256_000;

/** Sorts one volume's invoices into the manifest's lines and blocks of files. */
export class Listing {
  /** Where KSeF first took the bytes of duplicates: those sessions' UPOs are their proof. */
  readonly originals = new Set<string>();
  readonly counts = { invoices: 0, bodies: 0 };
  readonly #folder: string;
  readonly #lines: Buffer[] = [];
  readonly #blocks: OpenBlock[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Gives the blocks that these invoices have filled. */
  add(bodies: Body[]): OpenBlock[] {
    this.#lines.push(Buffer.from(bodies.map((body) => this.#addOne(body)).join('')));
    this.counts.invoices += bodies.length;
    return this.#blocks.splice(0, this.#blocks.length - 1);
  }

  end(): OpenBlock[] {
    return this.#blocks.splice(0);
  }

  manifest(): Buffer {
    return Buffer.concat(this.#lines);
  }

  #addOne({ invoice, bytes }: Body): string {
    if (!bytes && invoice.body_size > 0 && invoice.status !== 'twin') {
      throw new Error(`The body of invoice ${invoice.id} is missing from the ledger`);
    }
    const file = bytes && `invoices/${invoice.id}.xml`;
    if (bytes) this.#addFile(invoice, { name: this.#folder + file, bytes });
    return `${JSON.stringify(entryOf(invoice, file))}\n`;
  }

  #addFile({ id, original_session }: ArchivedRow, file: TarFile): void {
    if (original_session !== null) this.originals.add(original_session);
    this.counts.bodies += 1;
    const last = this.#blocks.at(-1);
    const block = last && last.bytes < BLOCK_BYTES ? last : { firstId: id, files: [], bytes: 0 };
    if (block !== last) this.#blocks.push(block);
    block.files.push(file);
    block.bytes += file.bytes.length;
  }
}
