import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  type ByteRange,
  checkedKey,
  isKey,
  isStored,
  OBJECT_BYTES_MAX,
  type Store,
  type StoredObject,
} from './store.ts';

/** Files are written here and then renamed, so that no reader meets half of one. */
const UNFINISHED = '.unfinished';
const UNFINISHED_KEPT_MS = 3_600_000;

/** Touches the disk only when it is used. */
export function directoryStore(root: string): Store {
  const pathOf = (key: string): string => join(root, checkedKey(key));
  const unfinished = join(root, UNFINISHED);
  let sweepAtMs = 0;
  const store: Store = {
    location: root,
    async put(key, bytes) {
      if (await isStored(store, key, bytes)) return;
      if (Date.now() >= sweepAtMs) {
        sweepAtMs = Date.now() + UNFINISHED_KEPT_MS;
        await sweep(unfinished);
      }
      await writeDurably(unfinished, pathOf(key), bytes);
    },
    get: async (key, { range } = {}) => read(pathOf(key), range).catch(unlessMissing),
    list: (prefix) => walk(root, prefix.slice(0, prefix.lastIndexOf('/') + 1), prefix),
    async delete(key) {
      await rm(pathOf(key), { force: true });
      await sweep(unfinished);
    },
  };
  return store;
}

async function writeDurably(unfinished: string, path: string, bytes: Uint8Array): Promise<void> {
  // Invoices hold personal data.
  const firstMade = await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await mkdir(unfinished, { recursive: true, mode: 0o700 });
  const draft = join(unfinished, randomUUID());
  try {
    await writeFile(draft, bytes, { flush: true });
    if (!(await readFile(draft)).equals(bytes)) throw new Error(`${path} does not read back as it was written`);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  const top = dirname(firstMade ?? path);
  const changed: string[] = [];
  for (let folder = path; folder !== top && folder !== dirname(folder); folder = dirname(folder)) {
    changed.push(dirname(folder));
  }
  await Promise.all(changed.map(syncFolder));
}

/** A new name is durable only once its folder is. Windows has no such call. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Removes what killed processes left. */
async function sweep(unfinished: string): Promise<void> {
  for (const name of (await readdir(unfinished).catch(unlessMissing)) ?? []) {
    const draft = await stat(join(unfinished, name)).catch(unlessMissing);
    if (draft && Date.now() - draft.mtimeMs > UNFINISHED_KEPT_MS) await rm(join(unfinished, name), { force: true });
  }
}

async function read(path: string, range: ByteRange | undefined): Promise<Buffer> {
  const file = await open(path, 'r');
  try {
    const size = range?.size ?? (await file.stat()).size;
    if (size > OBJECT_BYTES_MAX) throw new Error(`${path} is larger than ${OBJECT_BYTES_MAX} bytes`);
    if (!range) return await file.readFile();
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, range.offset);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

async function* walk(root: string, folder: string, prefix: string): AsyncGenerator<StoredObject> {
  for (const name of (await readdir(join(root, folder)).catch(unlessMissing)) ?? []) {
    const key = folder + name;
    if (!key.startsWith(prefix) || !isKey(key)) continue;
    const entry = await stat(join(root, key)).catch(unlessMissing);
    if (entry?.isDirectory()) yield* walk(root, `${key}/`, prefix);
    else if (entry) yield { key, size: entry.size };
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}
