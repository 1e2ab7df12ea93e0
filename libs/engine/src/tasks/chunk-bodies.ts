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

/** A segment is decoded whole, also to read one invoice. */
const SEGMENT_BYTES = 500_000;

/** Bodies are copied here as they come. Kept as they are until the chunk ends, they would cost full collections. */
let scratch = Buffer.alloc(0);

/** Gathers one chunk's bodies into segments, each of one owner. Only one is in use at a time. */
export class ChunkBodies {
  readonly #groups: Group[] = [];
  readonly #latest = new Map<string, Group>();
  #size = 0;

  add(owner: string, body: Uint8Array): { segment: number; offset: number } {
    const start = this.#size;
    const end = start + body.length;
    if (end > scratch.length) scratch = Buffer.concat([scratch.subarray(0, start)], Math.ceil(end * 1.25));
    scratch.set(body, start);
    this.#size = end;

    const group = this.#groupOf(owner);
    const last = group.runs.at(-1);
    if (last?.end === start) last.end = end;
    else group.runs.push({ start, end });
    group.size += body.length;
    return { segment: group.index, offset: group.size - body.length };
  }

  encode(): Segment[] {
    return this.#groups.map(({ size, runs }) => {
      const pieces = runs.map(({ start, end }) => scratch.subarray(start, end));
      const raw = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      return { raw_size: size, bytes: encodeSegment(raw) };
    });
  }

  #groupOf(owner: string): Group {
    const latest = this.#latest.get(owner);
    if (latest && latest.size < SEGMENT_BYTES) return latest;
    const group = { index: this.#groups.length, size: 0, runs: [] };
    this.#groups.push(group);
    this.#latest.set(owner, group);
    return group;
  }
}
