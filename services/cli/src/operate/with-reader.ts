import type { Runtime } from '../runtime.ts';
import { type ConfigOption, loadSettings } from '../settings/load.ts';

/** For a command that sends nothing. The engine is loaded only here, since `status` needs none. */
export async function withReader<T>(options: ConfigOption, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const { withRuntime } = await import('../runtime.ts');
  return withRuntime(await loadSettings(options), { role: 'reader' }, work);
}
