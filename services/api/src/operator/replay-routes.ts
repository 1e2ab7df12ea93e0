import { invoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import { replayInputs } from '@ksef-pipeline/engine/operate/replay-inputs';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { actorOf, dryRun, whileWanted } from './acting.ts';
import type { OperatorOptions, ReplaySource } from './options.ts';
import { checked, described } from './requests.ts';

type Body = Omit<ReplaySource, 'from'> & { dry_run: boolean };

const PARTITIONS_MAX = 10_000;

const offset = z.int().min(0);
const kafkaBody = z.strictObject({
  partitions: z.array(offset).min(1).max(PARTITIONS_MAX).optional(),
  from_offset: offset.optional().describe('The first to read'),
  to_offset: offset.optional().describe('The last to read'),
  filter: invoiceFilter.pick({ since: true, until: true }).default({}),
  dry_run: dryRun,
});

const SOURCES: Record<ReplaySource['from'], { summary: string; body: z.ZodType<Body> }> = {
  topic: {
    summary: 'Read a range of an input topic again, leaving the live group alone',
    body: kafkaBody.extend({ topic: z.string().max(249).optional().describe('The first input topic when left out') }),
  },
  dead_letters: { summary: 'Take in the dead letters again', body: kafkaBody },
  archive: {
    summary: 'Send the invoices in the archive that the ledger lacks',
    body: z.strictObject({
      filter: invoiceFilter.pick({ seller: true, since: true, until: true }).default({}),
      dry_run: dryRun,
    }),
  },
};

export function replayRoutes(app: FastifyInstance, { engine, draining, openSource }: OperatorOptions): void {
  const answer = '`inputs`, counted as `new`, `repeat`, `invalid` and `refused`, and `complete`';
  for (const [from, { summary, body }] of Object.entries(SOURCES)) {
    app.post(`/replay/${from}`, described({ summary, answer, body }), async (request, reply) => {
      const { dry_run, ...range } = checked(body, request.body);
      const source = await openSource({ from: from as ReplaySource['from'], ...range });
      return whileWanted(reply, draining, dry_run, (signal) =>
        replayInputs(engine, source, { ...actorOf(request, dry_run), signal }),
      );
    });
  }
}
