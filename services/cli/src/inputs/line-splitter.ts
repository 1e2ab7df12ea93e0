export interface Line {
  /** From 1. */
  number: number;
  /** Without its line end; empty when the line is over the limit. */
  bytes: Buffer;
  oversizeBytes?: number;
}

const LF = 0x0a;
const SPACE = 0x20;
const BOM = Buffer.from('\ufeff');

/** Cuts a stream of blocks into lines without decoding them. It skips blank lines and holds at most one line. */
export class LineSplitter {
  readonly #bytesMax: number;
  #pieces: Buffer[] = [];
  #lengthBytes = 0;
  #number = 0;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  push(block: Buffer): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end = block.indexOf(LF); end !== -1; end = block.indexOf(LF, start)) {
      this.#keep(block.subarray(start, end));
      lines.push(...this.end());
      start = end + 1;
    }
    if (start < block.length) this.#keep(block.subarray(start));
    return lines;
  }

  /** Ends the line under way, as the end of the stream does. */
  end(): Line[] {
    const [pieces, lengthBytes] = [this.#pieces, this.#lengthBytes];
    this.#pieces = [];
    this.#lengthBytes = 0;
    const number = ++this.#number;
    if (lengthBytes > this.#bytesMax) return [{ number, bytes: Buffer.alloc(0), oversizeBytes: lengthBytes }];
    const bytes = trim(pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces));
    return bytes.length === 0 ? [] : [{ number, bytes }];
  }

  #keep(piece: Buffer): void {
    this.#lengthBytes += piece.length;
    if (this.#lengthBytes > this.#bytesMax) this.#pieces = [];
    else this.#pieces.push(piece);
  }
}

/** Any line may have a BOM, since files get joined. */
function trim(line: Buffer): Buffer {
  const start = line[0] === BOM[0] && BOM.equals(line.subarray(0, BOM.length)) ? BOM.length : 0;
  return line.subarray(start, Math.max(start, line.findLastIndex((byte) => byte > SPACE) + 1));
}
