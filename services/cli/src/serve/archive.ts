import { startArchiver } from '@ksef-pipeline/engine/archive/archiver';
import type { Runtime } from '../runtime.ts';
import type { Part } from './part.ts';

export async function start({ engine, archive, settings }: Runtime): Promise<Part> {
  const archiver = startArchiver(engine, { archive, pruneAfterMs: settings.archive.pruneAfter });
  return { stop: (deadline) => archiver.finish(deadline) };
}
