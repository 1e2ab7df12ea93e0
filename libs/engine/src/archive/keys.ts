import { hash } from 'node:crypto';
import { keyPart, type Store } from '@ksef-pipeline/archive/store';

/** `sent` has a file for each session, and `unsent` has the twins and cancelled invoices. */
type Shelf = 'sent' | 'unsent';

export interface FileName {
  shelf: Shelf;
  context: string;
  /** In Warsaw: when the session ended, or when the inputs came. */
  day: string;
  /** The session's reference, or the first input's id. */
  name: string;
  revision: number;
  volume: number;
  volumes: number;
}

export type ListedFile = Omit<FileName, 'context'> & { key: string; checksum: string };

/** Dates are inclusive, and are those in the keys. */
export interface Selection {
  context?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

const KEY = /^(\w+)\/[^/]+\/(\d{4}\/\d\d\/\d\d)\/([^./]+)\.r(\d+)(?:\.(\d+)of(\d+))?\.([0-9a-f]{16})\.tar\.gz$/;

/** The checksum is in the key, so no two contents ever want one key, and a file can be checked by its name alone. */
export function keyOf({ shelf, context, day, name, revision, volume, volumes }: FileName, bytes: Uint8Array): string {
  const folder = `${shelf}/${keyPart(context)}/${day.replaceAll('-', '/')}`;
  const part = volumes > 1 ? `.${volume}of${volumes}` : '';
  return `${folder}/${keyPart(name)}.r${revision}${part}.${checksumOf(bytes)}.tar.gz`;
}

export function checksumOf(bytes: Uint8Array): string {
  return hash('sha256', bytes).slice(0, 16);
}

function folderOf(shelf: Shelf, context: string | undefined): string {
  return context === undefined ? `${shelf}/` : `${shelf}/${keyPart(context)}/`;
}

export function isSelected(key: string, { context, from = '', to = '9' }: Selection): boolean {
  const [, owner, ...date] = key.split('/');
  const day = date.slice(0, 3).join('-');
  return (context === undefined || owner === keyPart(context)) && day >= from && day <= to;
}

/** The files in the order of their keys. Anything else on the shelf is passed over. */
export async function listFiles(archive: Store, shelf: Shelf, selection: Selection): Promise<ListedFile[]> {
  const files: ListedFile[] = [];
  for await (const { key } of archive.list(folderOf(shelf, selection.context))) {
    const [, , date, name = '', revision, volume = 1, volumes = 1, checksum = ''] = KEY.exec(key) ?? [];
    if (date === undefined || !isSelected(key, selection)) continue;
    const numbers = { revision: Number(revision), volume: Number(volume), volumes: Number(volumes) };
    files.push({ key, shelf, day: date.replaceAll('/', '-'), name, checksum, ...numbers });
  }
  return files.sort((a, b) => (a.key < b.key ? -1 : 1));
}
