import { followLatarnia } from '@ksef-pipeline/engine/outcome/latarnia';
import type { Runtime } from '../runtime.ts';
import type { Part } from './part.ts';

export async function start({ engine, settings }: Runtime): Promise<Part> {
  const url = settings.ksef.latarniaUrl as string;
  engine.coordinator.offer('latarnia', (term) => followLatarnia(engine.core, url, term));
  return { stop: (deadline) => engine.coordinator.withdraw('latarnia', deadline) };
}
