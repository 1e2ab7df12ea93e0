import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { ByteRange } from './store.ts';

export interface TarFile {
  /** ASCII, under 100 bytes. */
  name: string;
  bytes: Uint8Array;
}

const RECORD_BYTES = 512;
const INFLATED_BYTES_MAX = 512_000_000;
const SCRATCH_SPARE_BYTES = 64 * 1024;
const GZIP = { level: 2, chunkSize: 64 * 1024 };
const FIELD = { name: 0, mode: 100, owner: 108, size: 124, time: 136, checksum: 148, type: 156, magic: 257 };

/**
 * A tar.gz made of many gzip members: `tar` reads it as one, and each member can be fetched and read alone.
 * Headers are filled in from a template, because a tar library's stream for each file costs more than compressing it.
 */
export class Tarball {
  readonly #template = Buffer.alloc(RECORD_BYTES);
  readonly #templateSum: number;
  readonly #members: Uint8Array[] = [];
  #size = 0;
  readonly #scratches: Buffer[] = [];
  #lastAdded: Promise<unknown> = Promise.resolve();

  constructor(dateMs: number) {
    const template = this.#template;
    template.write('0000644', FIELD.mode);
    template.write('0000000\x000000000', FIELD.owner);
    template.write(octal(Math.floor(dateMs / 1000), 11), FIELD.time);
    template.write(' '.repeat(8), FIELD.checksum);
    template.write('0', FIELD.type);
    template.write('ustar\x0000', FIELD.magic);
    this.#templateSum = sum(template, 0, RECORD_BYTES);
  }

  /** Adds the files as one member. Calls may overlap, and their members keep their order. */
  async add(files: TarFile[]): Promise<ByteRange> {
    const size = files.reduce((total, { bytes }) => total + RECORD_BYTES + padded(bytes.length), 0);
    const spare = this.#scratches.pop();
    const scratch = spare && spare.length >= size ? spare : Buffer.allocUnsafeSlow(size + SCRATCH_SPARE_BYTES);
    const tar = scratch.subarray(0, size).fill(0);
    let at = 0;
    for (const { name, bytes } of files) {
      this.#writeHeader(tar, at, name, bytes.length);
      tar.set(bytes, at + RECORD_BYTES);
      at += RECORD_BYTES + padded(bytes.length);
    }
    const added = Promise.all([deflate(tar), this.#lastAdded]).then(([member]) => this.#append(member));
    this.#lastAdded = added;
    return added.finally(() => this.#scratches.push(scratch));
  }

  /** Adds a file that is gzipped already. The range given back holds just those bytes. Not for overlapping calls. */
  async addGzipped(name: string, gzipped: Uint8Array, rawSize: number): Promise<ByteRange> {
    const header = Buffer.alloc(RECORD_BYTES);
    this.#writeHeader(header, 0, name, rawSize);
    this.#append(await deflate(header));
    const range = this.#append(gzipped);
    this.#append(await deflate(Buffer.alloc(padded(rawSize) - rawSize)));
    return range;
  }

  async finish(): Promise<Buffer> {
    this.#append(await deflate(Buffer.alloc(2 * RECORD_BYTES)));
    return Buffer.concat(this.#members, this.#size);
  }

  #append(member: Uint8Array): ByteRange {
    this.#members.push(member);
    this.#size += member.length;
    return { offset: this.#size - member.length, size: member.length };
  }

  #writeHeader(tar: Buffer, at: number, name: string, size: number): void {
    if (name.length >= FIELD.mode) throw new Error(`The name ${name} is too long for a tar file`);
    tar.set(this.#template, at);
    tar.write(name, at, 'latin1');
    tar.write(octal(size, 11), at + FIELD.size, 'latin1');
    const checksum = this.#templateSum + sum(tar, at, name.length) + sum(tar, at + FIELD.size, 11);
    tar.write(`${octal(checksum, 6)}\0`, at + FIELD.checksum, 'latin1');
  }
}

/** The files of a whole `Tarball`, or of one of its members, by name. */
export async function readTarball(gzipped: Uint8Array): Promise<Map<string, Buffer>> {
  const tar = await inflate(gzipped);
  const files = new Map<string, Buffer>();
  for (let at = 0; at < tar.length && tar[at] !== 0; ) {
    const size = Number.parseInt(tar.toString('latin1', at + FIELD.size, at + FIELD.time), 8);
    const start = at + RECORD_BYTES;
    if (!(size >= 0 && start + size <= tar.length)) throw new Error('it is not a whole tar file');
    files.set(tar.toString('latin1', at, tar.indexOf(0, at)), tar.subarray(start, start + size));
    at = start + padded(size);
  }
  return files;
}

/** On zlib's threads, in few and large steps. */
export function inflate(gzipped: Uint8Array): Promise<Buffer> {
  const chunkSize = Math.min(gzipped.length * 12 + 64, 64_000_000);
  return promisify(gunzip)(gzipped, { chunkSize, maxOutputLength: INFLATED_BYTES_MAX });
}

function deflate(bytes: Uint8Array): Promise<Buffer> {
  return promisify(gzip)(bytes, GZIP);
}

function padded(size: number): number {
  return Math.ceil(size / RECORD_BYTES) * RECORD_BYTES;
}

function octal(value: number, digits: number): string {
  return value.toString(8).padStart(digits, '0');
}

function sum(bytes: Buffer, start: number, length: number): number {
  let total = 0;
  for (let at = start; at < start + length; at++) total += bytes[at] as number;
  return total;
}
