import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** The path of one of the Ministry's files or folders under KSEF_REFERENCE_DIR. A missing one fails the test. */
export function referencePath(...segments: string[]): string {
  const folder = process.env.KSEF_REFERENCE_DIR;
  const path = folder && join(folder, ...segments);
  if (path && existsSync(path)) return path;
  throw new Error(
    `Set KSEF_REFERENCE_DIR to a folder that holds the Ministry's ${join(...segments)}; docs/simulator.md lists the files.`,
  );
}
