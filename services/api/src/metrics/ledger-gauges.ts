import { CONCERN_KINDS, SEVERITIES } from '@ksef-pipeline/engine/operate/attention';
import { readCertificates, type SellerCertificate } from '@ksef-pipeline/engine/operate/certificates';
import { type Overview, readOverview } from '@ksef-pipeline/engine/operate/overview';
import type { Core } from '@ksef-pipeline/engine/setup';
import type { BudgetLeft, SellerStatus } from '@ksef-pipeline/engine/status';
import type { GaugeOf, Sample } from './gauges.ts';

export interface LedgerReading extends Overview {
  nowMs: number;
  /** Any input can name a seller, so only those of the settings become labels. */
  listed: SellerStatus[];
  certificates: SellerCertificate[];
}

export async function readLedger(core: Core): Promise<LedgerReading> {
  const overview = await readOverview(core);
  const nowMs = core.clock.nowMs();
  const listed = overview.sellers.filter(({ context }) => core.sellersByContext.has(context));
  return { ...overview, nowMs, listed, certificates: await readCertificates(core.sellers, nowMs) };
}

export const LEDGER_GAUGES: GaugeOf<LedgerReading>[] = [
  {
    name: 'ksef_invoices',
    help: 'Invoices in the ledger',
    labels: ['status'],
    samples: ({ invoices }) => Object.entries(invoices).map(([status, count]) => [count, status]),
  },
  {
    name: 'ksef_unresolved_invoices',
    help: 'Failed invoices that are neither replaced nor dismissed',
    samples: ({ unresolved }) => [[unresolved]],
  },
  {
    name: 'ksef_backlog_invoices',
    help: 'Invoices that are queued, sending or held',
    samples: ({ invoices }) => [[invoices.queued + invoices.sending + invoices.held]],
  },
  {
    name: 'ksef_backlog_oldest_age_seconds',
    help: 'How long the oldest of them has waited',
    samples: ({ oldest_waiting: oldest, nowMs }) => [[oldest ? (nowMs - Date.parse(oldest.received_at)) / 1000 : 0]],
  },
  {
    name: 'ksef_deadline_invoices',
    help: 'Invoices owed to KSeF that are near or past their legal deadline',
    labels: ['state'],
    samples: ({ deadlines }) => [
      [deadlines.at_risk, 'at_risk'],
      [deadlines.overdue, 'overdue'],
    ],
  },
  {
    name: 'ksef_concerns',
    help: 'What `status` lists',
    labels: ['kind', 'severity'],
    samples: ({ concerns }) =>
      CONCERN_KINDS.flatMap((kind) =>
        SEVERITIES.map((severity): Sample => {
          return [concerns.filter((one) => one.kind === kind && one.severity === severity).length, kind, severity];
        }),
      ),
  },
  {
    name: 'ksef_seller_held',
    help: 'Present while nothing can be sent for the seller',
    labels: ['seller', 'code'],
    samples: ({ concerns, sellers, listed }) => {
      const held = new Set(concerns.filter(({ kind }) => kind === 'seller_held').map(({ seller }) => seller));
      return sellers
        .filter(({ context }) => held.has(context))
        .map((seller) => [1, listed.includes(seller) ? seller.context : 'unlisted', seller.hold?.code ?? '']);
    },
  },
  {
    name: 'ksef_budget_left_calls',
    help: "Calls left in KSeF's hourly window",
    labels: ['seller', 'group'],
    samples: ({ listed }) => budgetSamples(listed, 'left'),
  },
  {
    name: 'ksef_budget_limit_calls',
    help: 'The size of that window',
    labels: ['seller', 'group'],
    samples: ({ listed }) => budgetSamples(listed, 'per_hour'),
  },
  {
    name: 'ksef_outbox_lag_seconds',
    help: 'Age of the oldest outcome that the subscriber has not taken',
    labels: ['subscriber'],
    samples: ({ lag }) => Object.entries(lag.outbox_seconds).map(([name, seconds]) => [seconds, name]),
  },
  {
    name: 'ksef_archive_lag_seconds',
    help: 'Age of the oldest ended session that the archive lacks',
    samples: ({ lag }) => [[lag.archive_seconds]],
  },
  {
    name: 'ksef_reconcile_differences',
    help: 'Invoices on which the ledger and KSeF disagreed in the latest comparison',
    labels: ['seller', 'kind'],
    samples: ({ reconciliations }) =>
      reconciliations.flatMap(({ context, differences }) =>
        Object.entries(differences).map(([kind, count]): Sample => [count, context, kind]),
      ),
  },
  {
    name: 'ksef_reconcile_timestamp_seconds',
    help: 'When that comparison ended',
    labels: ['seller'],
    samples: ({ reconciliations }) =>
      reconciliations.map(({ context, ended_at }) => [Date.parse(ended_at) / 1000, context]),
  },
  {
    name: 'ksef_sync_complete_timestamp_seconds',
    help: 'All that KSeF stored before this time is downloaded',
    labels: ['seller', 'role'],
    samples: ({ sync }) =>
      sync.map(({ context, role, complete_until }) => [Date.parse(complete_until) / 1000, context, role]),
  },
  {
    name: 'ksef_sync_failing',
    help: 'The last download run failed',
    labels: ['seller', 'role'],
    samples: ({ sync }) => sync.map(({ context, role, error }) => [Number(error !== null), context, role]),
  },
  {
    name: 'ksef_certificate_expiry_timestamp_seconds',
    help: 'When the certificate expires; 0 for credentials that cannot be loaded',
    labels: ['seller', 'use'],
    samples: ({ certificates }) =>
      certificates.map(({ context, use, expiresAtMs }) => [(expiresAtMs ?? 0) / 1000, context, use]),
  },
];

function budgetSamples(sellers: SellerStatus[], field: keyof Pick<BudgetLeft, 'left' | 'per_hour'>): Sample[] {
  return sellers.flatMap(({ context, budgets }) =>
    Object.entries(budgets).flatMap(([group, { [field]: calls }]): Sample[] =>
      calls === null ? [] : [[calls, context, group]],
    ),
  );
}
