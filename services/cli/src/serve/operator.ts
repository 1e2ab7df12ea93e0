import { consoleFiles } from '@ksef-pipeline/api/operator/console-files';
import type { ReplaySource } from '@ksef-pipeline/api/operator/options';
import { operatorRoutes } from '@ksef-pipeline/api/operator/routes';
import { BadRequest } from '@ksef-pipeline/engine/operate/filter';
import type { InputSource } from '@ksef-pipeline/engine/operate/replay-inputs';
import type { FastifyPluginAsync } from 'fastify';
import { CONSOLE_DIR } from '../assets.ts';
import { CommandError } from '../failure.ts';
import { sourceOf } from '../operate/replay-sources.ts';
import type { Runtime } from '../runtime.ts';

/** The operators' routes, and the console that calls them. */
export function operatorPlugins(runtime: Runtime, draining: AbortSignal): FastifyPluginAsync[] {
  const { engine, archive, settings } = runtime;
  const openSource = (source: ReplaySource): Promise<InputSource> => open(runtime, source).catch(refuse);
  return [
    operatorRoutes({ engine, archive, environment: settings.ksef.environment, draining, openSource }),
    consoleFiles(CONSOLE_DIR),
  ];
}

async function open(runtime: Runtime, { from, filter, ...range }: ReplaySource): Promise<InputSource> {
  const options = {
    topic: from === 'topic' ? (range.topic ?? true) : undefined,
    deadLetters: from === 'dead_letters',
    archive: from === 'archive',
    partition: range.partitions,
    fromOffset: range.from_offset,
    toOffset: range.to_offset,
  } as const;
  const source = (await sourceOf(options, filter)?.(runtime)) as InputSource;
  async function* chunks(): InputSource['chunks'] {
    try {
      yield* source.chunks;
    } catch (error) {
      refuse(error);
    }
  }
  return { ...source, chunks: chunks() };
}

/** What the `replay` command would refuse, with its options spelled as the request's fields. */
function refuse(error: unknown): never {
  if (!(error instanceof CommandError || error instanceof RangeError)) throw error;
  throw new BadRequest(error.message.replace(/--([a-z-]+)/g, (_, option: string) => option.replaceAll('-', '_')));
}
