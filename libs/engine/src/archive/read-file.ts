import { hash } from 'node:crypto';
import type { Store } from '@ksef-pipeline/archive/store';
import { readTarball } from '@ksef-pipeline/archive/tarball';
import type { z } from 'zod';
import { bundlePrefix } from '../sync/bundle.ts';
import { type Contents, contentsSchema, type Entry, entrySchema } from './format.ts';
import { checksumOf, isSelected, type ListedFile, type Selection } from './keys.ts';
import { CONTENTS, MANIFEST } from './manifest.ts';

export interface ArchiveFile {
  key: string;
  day: string;
  size: number;
  bodies: number;
  contents: Contents;
  entries: Entry[];
  /** By the name that an entry gives. */
  files: Map<string, Buffer>;
}

export interface Problem {
  key: string;
  problem: string;
}

/** Reads a file and checks every hash in it. Damage is a value; a store that cannot be reached is a rejection. */
export async function readFile(
  archive: Store,
  { key, day, name, checksum }: ListedFile,
): Promise<ArchiveFile | Problem> {
  const bytes = await archive.get(key);
  if (!bytes) return { key, problem: 'it is missing' };
  try {
    const inFolder = await readTarball(bytes);
    const files = new Map([...inFolder].map(([path, content]) => [path.slice(name.length + 1), content]));
    const contents = parsed(contentsSchema, CONTENTS, textOf(files, CONTENTS));
    const lines = textOf(files, MANIFEST).split('\n').slice(0, -1);
    const entries = lines.map((line) => parsed(entrySchema, MANIFEST, line));
    for (const { file, hash: expected } of [...entries, ...contents.upos]) {
      if (file !== undefined && hash('sha256', contentOf(files, file), 'base64') !== expected) {
        throw new Error(`${file} does not have the hash that is listed for it`);
      }
    }
    if (checksumOf(bytes) !== checksum) throw new Error('it does not have the checksum in its name');
    return {
      key,
      day,
      size: bytes.length,
      bodies: entries.filter(({ file }) => file).length,
      contents,
      entries,
      files,
    };
  } catch (error) {
    return { key, problem: `it is damaged: ${(error as Error).message}` };
  }
}

/** The files of downloaded invoices, whose form is the business of `sync`. */
export async function* readDownloadFiles(
  archive: Store,
  selection: Selection,
): AsyncGenerator<{ key: string; bytes: Buffer }> {
  for await (const { key } of archive.list(bundlePrefix(selection.context))) {
    const bytes = isSelected(key, selection) && (await archive.get(key));
    if (bytes) yield { key, bytes };
  }
}

function contentOf(files: Map<string, Buffer>, name: string): Buffer {
  const content = files.get(name);
  if (!content) throw new Error(`${name} is not in it`);
  return content;
}

function textOf(files: Map<string, Buffer>, name: string): string {
  return contentOf(files, name).toString();
}

function parsed<T>(schema: z.ZodType<T>, name: string, text: string): T {
  const { data, error } = schema.safeParse(JSON.parse(text));
  if (error) throw new Error(`in ${name}, ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  return data;
}
