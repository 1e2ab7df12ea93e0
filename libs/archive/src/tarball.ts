import { promisify } from 'node:util';
import { gunzip, gzip, gzipSync } from 'node:zlib';
import type { ByteRange } from './store.ts';
import { readTar, TAR_END, type TarFile, TarWriter } from './tar.ts';

const INFLATED_BYTES_MAX = 512_000_000;
const GZIP = { level: 2, chunkSize: 64 * 1024 };

/** A tar.gz made of many gzip members: `tar` reads it as one, and each member can be fetched and read alone. */
export class Tarball {
  readonly #tar: TarWriter;
  readonly #members: Uint8Array[] = [];
  #size = 0;
  #lastAdded: Promise<unknown> = Promise.resolve();

  constructor(dateMs: number) {
    this.#tar = new TarWriter(dateMs);
  }

  /** Adds the files as one member. Calls may overlap, and their members keep their order. */
  add(files: TarFile[]): Promise<ByteRange> {
    const deflated = this.#tar.withRecords(files, deflate);
    const added = Promise.all([deflated, this.#lastAdded]).then(([member]) => this.#append(member));
    this.#lastAdded = added;
    return added;
  }

  /** Adds a file that is gzipped already. The range given back holds just those bytes. Not for overlapping calls. */
  addGzipped(name: string, gzipped: Uint8Array, rawSize: number): ByteRange {
    const { header, padding } = this.#tar.frameOf(name, rawSize);
    this.#append(deflateFew(header));
    const range = this.#append(gzipped);
    this.#append(deflateFew(padding));
    return range;
  }

  finish(): Buffer {
    this.#append(deflateFew(TAR_END));
    return Buffer.concat(this.#members, this.#size);
  }

  #append(member: Uint8Array): ByteRange {
    this.#members.push(member);
    this.#size += member.length;
    return { offset: this.#size - member.length, size: member.length };
  }
}

/** The files of a whole `Tarball`, or of one of its members, by name. */
export async function readTarball(gzipped: Uint8Array): Promise<Map<string, Buffer>> {
  return readTar(await inflate(gzipped));
}

/** On zlib's threads, in few and large steps. */
export function inflate(gzipped: Uint8Array): Promise<Buffer> {
  const chunkSize = Math.min(gzipped.length * 12 + 64, 64_000_000);
  return promisify(gunzip)(gzipped, { chunkSize, maxOutputLength: INFLATED_BYTES_MAX });
}

function deflate(bytes: Uint8Array): Promise<Buffer> {
  return promisify(gzip)(bytes, GZIP);
}

/** A record or two is not worth a trip to zlib's threads, nor its usual quarter megabyte of tables. */
function deflateFew(bytes: Uint8Array): Buffer {
  return gzipSync(bytes, { level: GZIP.level, windowBits: 10, memLevel: 1, chunkSize: 1024 });
}
