import type { Actor } from '@ksef-pipeline/engine/operate/action-log';
import { childController } from '@ksef-pipeline/engine/timing/signals';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';

export const dryRun = z.boolean().default(false).describe('Say what would happen, and change nothing');

export function actorOf({ caller }: FastifyRequest, isDryRun: boolean): Actor {
  return { who: caller.key.name, dryRun: isDryRun };
}

/** A shutdown cuts any action short. A caller who leaves ends only a dry run: a proxy's timeout must not halve the work. */
export async function whileWanted<T>(
  reply: FastifyReply,
  draining: AbortSignal,
  isDryRun: boolean,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T & { complete: boolean }> {
  const wanted = childController(draining);
  if (isDryRun) reply.raw.once('close', () => wanted.abort());
  try {
    return { ...(await work(wanted.signal)), complete: !wanted.signal.aborted };
  } finally {
    wanted.abort();
  }
}
