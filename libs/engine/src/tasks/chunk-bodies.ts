import { encodeSegment } from '@ksef-pipeline/ledger/segment-codec';

export interface Segment {
  raw_size: number;
  bytes: Uint8Array;
}

interface Group {
  index: number;
  size: number;
  /** Stretches of the scratch buffer. */
  runs: { start: number; end: number }[];
}

/** Bodies are copied here as they come. Kept as they are until the chunk ends, they would cost full collections. */
let scratch = Buffer.alloc(0);

/** Gathers one chunk's bodies into a segment for each owner. Only one is in use at a time. */
export class ChunkBodies {
  readonly #groups = new Map<string, Group>();
  #size = 0;

  add(owner: string, body: Uint8Array): { segment: number; offset: number } {
    const start = this.#size;
    const end = start + body.length;
    if (end > scratch.length) scratch = Buffer.concat([scratch.subarray(0, start)], Math.ceil(end * 1.5));
    scratch.set(body, start);
    this.#size = end;

    const group = this.#groups.get(owner) ?? { index: this.#groups.size, size: 0, runs: [] };
    this.#groups.set(owner, group);
    const last = group.runs.at(-1);
    if (last?.end === start) last.end = end;
    else group.runs.push({ start, end });
    group.size += body.length;
    return { segment: group.index, offset: group.size - body.length };
  }

  encode(): Segment[] {
    return [...this.#groups.values()].map(({ size, runs }) => {
      const pieces = runs.map(({ start, end }) => scratch.subarray(start, end));
      const raw = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      return { raw_size: size, bytes: encodeSegment(raw) };
    });
  }
}
