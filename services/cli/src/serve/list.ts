import type { Runtime } from '../runtime.ts';
import type { Settings } from '../settings/schema.ts';
import type { Part } from './part.ts';

interface ListedPart {
  name: string;
  wanted(settings: Settings): boolean;
  load(): Promise<{ start(runtime: Runtime): Promise<Part> }>;
}

/** Started in this order, after the engine. */
export const PARTS: ListedPart[] = [
  // First, so that a new webhook hears of all that the others take in.
  { name: 'webhooks', wanted: (settings) => settings.webhooks.length > 0, load: () => import('./webhooks.ts') },
  { name: 'kafka', wanted: (settings) => settings.kafka.brokers !== undefined, load: () => import('./kafka.ts') },
  { name: 'http', wanted: () => true, load: () => import('./http.ts') },
  {
    name: 'latarnia',
    wanted: (settings) => settings.ksef.latarniaUrl !== undefined,
    load: () => import('./latarnia.ts'),
  },
  {
    name: 'sync',
    wanted: ({ sync }) => sync.every !== undefined || sync.reconcileEvery !== undefined,
    load: () => import('./sync.ts'),
  },
  { name: 'watch', wanted: (settings) => settings.watch.dir !== undefined, load: () => import('./watch.ts') },
  { name: 'archive', wanted: () => true, load: () => import('./archive.ts') },
];
