import { readOverview } from '@ksef-pipeline/engine/operate/overview';
import { readSeries } from '@ksef-pipeline/engine/operate/series';
import type { Core } from '@ksef-pipeline/engine/setup';
import { readStatus, type SellerStatus } from '@ksef-pipeline/engine/status';
import { isoTime } from '@ksef-pipeline/engine/timing/iso-time';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { OperatorOverview, OperatorSeller } from './answers.ts';
import type { OperatorOptions } from './options.ts';
import { checked, described } from './requests.ts';

const SELLERS_SHOWN = 6;
const STATE_ORDER: OperatorSeller['state'][] = ['stopped', 'no_answer', 'paused', 'active'];
const RECENT_MS = 900_000;

const seriesQuery = z.strictObject({
  span: z.coerce.number().default(3600).describe('Seconds up to now, from 5 to 604800'),
});

export function overviewRoutes(app: FastifyInstance, { engine: { core }, environment }: OperatorOptions): void {
  const overview = described({
    summary: 'Whether invoices are flowing, and what needs a person',
    answer: 'Counts by status, `deadlines`, `concerns` (the gravest first), `problems` by cause, and the first sellers',
  });
  app.get('/overview', overview, (request) => overviewFor(core, environment, request.caller.key.name));

  const sellers = described({
    summary: 'Every seller, with its counts, hold and KSeF budgets',
    answer: '`sellers`, each with its `state`; those in trouble first',
  });
  app.get('/sellers', sellers, async () => ({
    sellers: troubledFirst((await readStatus(core.ledger, core.clock.nowMs())).sellers),
  }));

  const series = described({
    summary: 'Throughput, backlog and latency over time',
    answer: '`step_ms`, and columns of at most 120 steps, the oldest first',
    query: seriesQuery,
  });
  app.get('/series', series, async (request) =>
    readSeries(core.ledger, core.clock.nowMs(), checked(seriesQuery, request.query).span * 1000),
  );
}

async function overviewFor(core: Core, environment: string, operator: string): Promise<OperatorOverview> {
  const nowMs = core.clock.nowMs();
  const { sellers, ...overview } = await readOverview(core);
  const { received, accepted, failed } = await readSeries(core.ledger, nowMs, RECENT_MS);
  const sum = (column: number[]): number => column.reduce((total, count) => total + count, 0);
  return {
    at: isoTime(nowMs),
    environment,
    operator,
    ...overview,
    last_15_minutes: { received: sum(received), accepted: sum(accepted), failed: sum(failed) },
    seller_count: sellers.length,
    sellers: troubledFirst(sellers).slice(0, SELLERS_SHOWN),
  };
}

function stateOf({ hold, paused, outage_since }: SellerStatus): OperatorSeller['state'] {
  if (hold && hold.code !== 'paused') return 'stopped';
  if (paused) return 'paused';
  return outage_since ? 'no_answer' : 'active';
}

/** Counts have no say in the order, so a row stays under the pointer while they change. */
function troubledFirst(sellers: SellerStatus[]): OperatorSeller[] {
  const stated = sellers.map((seller) => ({ ...seller, state: stateOf(seller) }));
  return stated.sort((a, b) => STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state));
}
