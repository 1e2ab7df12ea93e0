const BLOCK_BYTES = 512;
const ENTRY_BYTES_MAX = 100_000_000;

export interface PackedFile {
  name: string;
  body: Buffer;
}

function padded(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

function octal(block: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = (block[at] ?? 0) - 0x30;
    if (digit >= 0 && digit < 8) value = value * 8 + digit;
  }
  return value;
}

/** The sum of a header's bytes, with its checksum field taken as spaces. */
function checksum(bytes: Buffer, start: number): number {
  let sum = 8 * 0x20;
  for (let at = start; at < start + 148; at++) sum += bytes[at] as number;
  for (let at = start + 156; at < start + BLOCK_BYTES; at++) sum += bytes[at] as number;
  return sum;
}

/** Reads the one shape that KSeF is known to take: ustar, regular files, flat ASCII names. Throws on any other. */
export class TarReader {
  #chunks: Buffer[] = [];
  #heldBytes = 0;
  #neededBytes = BLOCK_BYTES;
  #hasEnded = false;

  /** Gives the files that this chunk completes. */
  push(chunk: Buffer): PackedFile[] {
    if (this.#hasEnded) return [];
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes < this.#neededBytes) return [];
    const bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const files: PackedFile[] = [];
    let at = 0;
    for (this.#neededBytes = BLOCK_BYTES; bytes.length - at >= BLOCK_BYTES; this.#neededBytes = BLOCK_BYTES) {
      this.#hasEnded = bytes[at] === 0;
      if (this.#hasEnded) break;
      const size = octal(bytes, at + 124, at + 136);
      const name = checkedName(bytes, at, size);
      this.#neededBytes = BLOCK_BYTES + padded(size);
      if (bytes.length - at < this.#neededBytes) break;
      files.push({ name, body: bytes.subarray(at + BLOCK_BYTES, at + BLOCK_BYTES + size) });
      at += this.#neededBytes;
    }
    this.#chunks = [bytes.subarray(at)];
    this.#heldBytes = bytes.length - at;
    return files;
  }

  end(): void {
    if (!this.#hasEnded) throw new Error('The tar archive is cut short.');
  }
}

function checkedName(bytes: Buffer, at: number, size: number): string {
  const isUstar = bytes.readUInt32BE(at + 257) === 0x75737461 && bytes[at + 261] === 0x72;
  if (!isUstar || octal(bytes, at + 148, at + 156) !== checksum(bytes, at)) throw new Error('A header is not ustar.');
  if (bytes[at + 156] !== 0x30 && bytes[at + 156] !== 0) throw new Error('An entry is not a regular file.');
  if (size > ENTRY_BYTES_MAX) throw new Error(`An entry is over ${ENTRY_BYTES_MAX} bytes.`);
  let end = at;
  while (end < at + 100 && bytes[end] !== 0) end++;
  const name = bytes.toString('latin1', at, end);
  if (bytes[at + 345] !== 0 || !/^[ -.0-~]{1,99}$/.test(name)) throw new Error('A name is not flat, short and ASCII.');
  return name;
}

export function writeTar(files: PackedFile[]): Buffer {
  const tar = Buffer.alloc(files.reduce((sum, { body }) => sum + BLOCK_BYTES + padded(body.length), 2 * BLOCK_BYTES));
  let at = 0;
  for (const { name, body } of files) {
    tar.write(name, at);
    tar.write(['0000644', '0000000', '0000000', body.length.toString(8).padStart(11, '0')].join('\0'), at + 100);
    tar.write('0'.repeat(11), at + 136);
    tar.write('0', at + 156);
    tar.write(['ustar', '00'].join('\0'), at + 257);
    tar.write(`${checksum(tar, at).toString(8).padStart(6, '0')}\0 `, at + 148);
    body.copy(tar, at + BLOCK_BYTES);
    at += BLOCK_BYTES + padded(body.length);
  }
  return tar;
}
