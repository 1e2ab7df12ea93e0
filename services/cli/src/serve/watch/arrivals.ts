import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { isInputName, versionOf } from './places.ts';

export interface Patience {
  quietMs: number;
  /** For a file that does not end as a whole document does: its writer may only have paused. */
  unfinishedMs: number;
}

const TAIL_BYTES = 256;
const WHOLE_ENDING = /(?:<\/(?:[\w.-]+:)?Faktura\s*>|\})\s*$/;
/** The rest of a larger folder waits for its turn. */
const FOLLOWED_MAX = 10_000;
const LOOKS_AT_ONCE = 8;

/** Tells when files are complete, by looking: a network share sends no notice of changes. */
export class Arrivals {
  readonly #dir: string;
  readonly #patience: Patience;
  readonly #onTrouble: (name: string, error: unknown) => void;
  #seen = new Map<string, { version: string; sinceMs: number }>();

  constructor(dir: string, patience: Patience, onTrouble: (name: string, error: unknown) => void) {
    this.#dir = dir;
    this.#patience = patience;
    this.#onTrouble = onTrouble;
  }

  /** The names of the files that are complete now, in order. Links and folders are left alone. */
  async complete(nowMs: number): Promise<string[]> {
    const names = (await readdir(this.#dir)).filter(isInputName).sort().slice(0, FOLLOWED_MAX);
    const before = this.#seen;
    this.#seen = new Map();
    const verdicts = await pLimit(LOOKS_AT_ONCE).map(names, async (name) => {
      try {
        return await this.#isComplete(name, before.get(name), nowMs);
      } catch (error) {
        this.#onTrouble(name, error);
        return false;
      }
    });
    return names.filter((_, index) => verdicts[index]);
  }

  async #isComplete(
    name: string,
    last: { version: string; sinceMs: number } | undefined,
    nowMs: number,
  ): Promise<boolean> {
    const path = join(this.#dir, name);
    const stats = await lstat(path);
    if (!stats.isFile()) return false;
    const version = versionOf(stats);
    const sinceMs = last?.version === version ? last.sinceMs : nowMs;
    this.#seen.set(name, { version, sinceMs });
    if (nowMs - sinceMs < this.#patience.quietMs) return false;
    return (await endsWhole(path, stats.size)) || nowMs - sinceMs >= this.#patience.unfinishedMs;
  }
}

async function endsWhole(path: string, sizeBytes: number): Promise<boolean> {
  const file = await open(path);
  try {
    const position = Math.max(0, sizeBytes - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
    return WHOLE_ENDING.test(buffer.toString('latin1', 0, bytesRead));
  } finally {
    await file.close();
  }
}
