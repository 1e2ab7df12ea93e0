import { type Dirent, fstatSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { CommandError, messageOf } from '../failure.ts';

export const STANDARD_INPUT = '-';

export type Found =
  | { kind: 'invoice'; path: string }
  | { kind: 'events'; path: string; sizeBytes: number }
  | { kind: 'unreadable'; path: string; cause: string };

const KINDS: Record<string, 'invoice' | 'events'> = { '.xml': 'invoice', '.ndjson': 'events', '.jsonl': 'events' };
const EXPECTED = '.xml invoices, .ndjson or .jsonl events';

function kindOf(path: string): 'invoice' | 'events' | undefined {
  return KINDS[extname(path).toLowerCase()];
}

/** Lists what the paths hold, folders in name order. A mistyped path is refused before anything is read or sent. */
export function findFiles(paths: string[]): { found: Found[]; skipped: string[] } {
  const search = new Search();
  for (const path of paths) search.addNamed(path);
  if (search.found.length === 0) throw new CommandError(`found no ${EXPECTED} in ${paths.join(', ')}`);
  return search;
}

class Search {
  readonly found: Found[] = [];
  /** Files of other kinds, and links back to a folder that was already read. Hidden files go unmentioned. */
  readonly skipped: string[] = [];
  readonly #folders = new Set<string>();

  addNamed(path: string): void {
    if (path === STANDARD_INPUT) {
      this.found.push({ kind: 'events', path, sizeBytes: 0 });
      return;
    }
    const stats = statNamed(path);
    if (stats.isDirectory()) this.#addFolder(path);
    else if (kindOf(path) && stats.isFile()) this.#addFile(path);
    else throw new CommandError(`cannot tell what ${path} holds. Give ${EXPECTED}, a folder, or - to pipe events in`);
  }

  #addFolder(folder: string): void {
    try {
      const real = realpathSync(folder);
      if (this.#folders.has(real)) return void this.skipped.push(folder);
      this.#folders.add(real);
      const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
      for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) this.#addEntry(folder, entry);
    } catch (error) {
      this.found.push({ kind: 'unreadable', path: folder, cause: messageOf(error) });
    }
  }

  #addEntry(folder: string, entry: Dirent): void {
    const path = join(folder, entry.name);
    try {
      const target = entry.isSymbolicLink() ? statSync(path) : entry;
      if (target.isDirectory()) this.#addFolder(path);
      else if (kindOf(path) && target.isFile()) this.#addFile(path);
      else this.skipped.push(path);
    } catch (error) {
      this.found.push({ kind: 'unreadable', path, cause: messageOf(error) });
    }
  }

  #addFile(path: string): void {
    if (kindOf(path) === 'invoice') return void this.found.push({ kind: 'invoice', path });
    const stats = statSync(path);
    if (!isOurOutput(stats)) this.found.push({ kind: 'events', path, sizeBytes: stats.size });
  }
}

function statNamed(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new CommandError(missing ? `${path} does not exist` : `cannot open ${path}: ${messageOf(error)}`);
  }
}

/** `submit may --json > may/outcomes.ndjson` would otherwise feed on itself. */
function isOurOutput(file: Stats): boolean {
  const output = fstatSync(1);
  return output.isFile() && output.dev === file.dev && output.ino === file.ino;
}
