export interface TarFile {
  /** ASCII, under 100 bytes. */
  name: string;
  bytes: Uint8Array;
}

const RECORD_BYTES = 512;
const SCRATCH_STEP_BYTES = 128 * 1024;
const SCRATCH_KEPT_BYTES_MAX = 10_000_000;
const FIELD = { name: 0, mode: 100, owner: 108, size: 124, time: 136, checksum: 148, type: 156, magic: 257 };

export const TAR_END: Uint8Array = Buffer.alloc(2 * RECORD_BYTES);

/** A new buffer for each block would cost fresh pages, and a full collection every so often. */
const scratches: Buffer[] = [];

function takeScratch(size: number): Buffer {
  const rounded = Math.ceil(size / SCRATCH_STEP_BYTES) * SCRATCH_STEP_BYTES;
  const at = scratches.findLastIndex(({ length }) => length === rounded);
  return at < 0 ? Buffer.allocUnsafeSlow(rounded) : (scratches.splice(at, 1)[0] as Buffer);
}

/** Those that were used longest ago make room. */
function keepScratch(scratch: Buffer): void {
  scratches.push(scratch);
  while (scratches.reduce((total, { length }) => total + length, 0) > SCRATCH_KEPT_BYTES_MAX) scratches.shift();
}

/**
 * Writes plain ustar. Headers are filled in from a template, because a tar library's streams cost more for each file
 * than compressing it does.
 */
export class TarWriter {
  readonly #template = Buffer.alloc(RECORD_BYTES);
  readonly #templateSum: number;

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

  /** Gives `use` the files' records at once, in a buffer that is good until its promise settles. */
  async withRecords<T>(files: TarFile[], use: (records: Buffer) => Promise<T>): Promise<T> {
    const size = files.reduce((total, { bytes }) => total + recordBytes(bytes.length), 0);
    const scratch = takeScratch(size);
    const result = await use(this.#writeFiles(scratch.subarray(0, size), files));
    keepScratch(scratch);
    return result;
  }

  /** What stands before and after a file of this size. */
  frameOf(name: string, size: number): { header: Buffer; padding: Buffer } {
    const header = Buffer.alloc(RECORD_BYTES);
    this.#writeHeader(header, 0, name, size);
    return { header, padding: Buffer.alloc(recordBytes(size) - RECORD_BYTES - size) };
  }

  #writeFiles(tar: Buffer, files: TarFile[]): Buffer {
    tar.fill(0);
    let at = 0;
    for (const { name, bytes } of files) {
      this.#writeHeader(tar, at, name, bytes.length);
      tar.set(bytes, at + RECORD_BYTES);
      at += recordBytes(bytes.length);
    }
    return tar;
  }

  #writeHeader(tar: Buffer, at: number, name: string, size: number): void {
    if (name.length >= FIELD.mode) throw new Error(`The name ${name} is too long for a tar file`);
    tar.set(this.#template, at);
    const checksum = this.#templateSum + put(tar, at, name) + put(tar, at + FIELD.size, octal(size, 11));
    put(tar, at + FIELD.checksum, `${octal(checksum, 6)}\0`);
  }
}

/** The files that `TarWriter` wrote, by name. */
export function readTar(tar: Buffer): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  for (let at = 0; at < tar.length && tar[at] !== 0; ) {
    const size = Number.parseInt(tar.toString('latin1', at + FIELD.size, at + FIELD.time), 8);
    const start = at + RECORD_BYTES;
    if (!(size >= 0 && start + size <= tar.length)) throw new Error('it is not a whole tar file');
    files.set(tar.toString('latin1', at, tar.indexOf(0, at)), tar.subarray(start, start + size));
    at += recordBytes(size);
  }
  return files;
}

/** What a file of this size takes, with its header and padding. */
export function recordBytes(size: number): number {
  return RECORD_BYTES + Math.ceil(size / RECORD_BYTES) * RECORD_BYTES;
}

function octal(value: number, digits: number): string {
  return value.toString(8).padStart(digits, '0');
}

/** Writes ASCII, and gives the sum of its bytes. */
function put(tar: Buffer, at: number, text: string): number {
  return sum(tar, at, tar.write(text, at, 'latin1'));
}

function sum(bytes: Buffer, start: number, length: number): number {
  let total = 0;
  for (let at = start; at < start + length; at++) total += bytes[at] as number;
  return total;
}
