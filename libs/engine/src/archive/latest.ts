import type { Store } from '@ksef-pipeline/archive/store';
import { groupBy } from '@ksef-pipeline/ledger/bulk';
import { type ListedFile, listFiles, type Selection } from './keys.ts';
import { type ArchiveFile, type Problem, readFile } from './read-file.ts';

/** The files of each session, by revision, the latest first. */
export function revisionsOf(files: ListedFile[]): ListedFile[][][] {
  return [...groupBy(files, ({ name }) => name).values()].map((ofSession) => {
    const latestFirst = ofSession.toSorted((a, b) => b.revision - a.revision || a.volume - b.volume);
    return [...groupBy(latestFirst, ({ revision, volumes }) => `${revision} ${volumes}`).values()];
  });
}

export function missingVolumes(revision: ListedFile[]): Problem | undefined {
  const [{ key, volumes }] = revision as [ListedFile];
  const found = new Set(revision.map(({ volume }) => volume)).size;
  return found < volumes ? { key, problem: `only ${found} of its ${volumes} volumes are there` } : undefined;
}

/** Each session's latest revision, a volume at a time. Where that is not whole, the one before it follows. */
export async function* readLatest(
  archive: Store,
  selection: Selection,
): AsyncGenerator<(ArchiveFile & { listed: ListedFile }) | Problem> {
  for (const revisions of revisionsOf(await listFiles(archive, 'sent', selection))) {
    for (const revision of revisions) {
      const read = new Set<number>();
      for (const listed of revision) {
        if (read.has(listed.volume)) continue;
        const file = await readFile(archive, listed);
        if ('entries' in file) read.add(listed.volume);
        yield 'entries' in file ? { ...file, listed } : file;
      }
      if (read.size === revision[0]?.volumes) break;
      const problem = missingVolumes(revision);
      if (problem) yield problem;
    }
  }
}
