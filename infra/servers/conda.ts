import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { runTool } from './tool.ts';

/** Found through a workspace, since the benchmark runs this file from a bundle elsewhere. */
const ROOT = join(createRequire(import.meta.url).resolve('@ksef-pipeline/ledger/ledger'), '../../../..');

/** The path of a program of a conda-forge package, which micromamba installs under .cache/ the first time. */
export async function condaProgram(packageName: string, program: string): Promise<string> {
  const folder = join(ROOT, '.cache', packageName);
  if (!existsSync(folder)) {
    const partial = `${folder}.${process.pid}`;
    await runTool('micromamba', 'micromamba', ['create', '-y', '-q', '-p', partial, '-c', 'conda-forge', packageName]);
    // Another run may have finished first.
    await rename(partial, folder).catch(() => rm(partial, { recursive: true }));
  }
  return join(folder, 'bin', program);
}
