import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { LAG_TOLERATED_MS } from '../archive/health.ts';
import { DIFFERENCES, type DifferenceKind } from '../reconcile/report.ts';
import { storageShortage } from '../storage-shortage.ts';
import { counted, lasting } from '../words.ts';
import type { Concern, Watcher } from './attention.ts';
import { readCertificates, type SellerCertificate } from './certificates.ts';
import type { Lag } from './lag.ts';
import type { Facts } from './overview.ts';

const CERTIFICATE_CRITICAL_MS = 7 * DAY_MS;

/** Trouble around the sending: in what follows it, and in what it rests on. */
export async function upkeepConcerns(core: Watcher, { lag, reconciliations, sync }: Facts): Promise<Concern[]> {
  const nowMs = core.clock.nowMs();
  return [
    ...ofOutbox(lag),
    ...ofArchive(lag),
    ...reconciliations.flatMap(ofReconciliation),
    ...sync.flatMap(ofFeed),
    ...(await readCertificates(core.sellers, nowMs)).flatMap((certificate) => ofCertificate(certificate, nowMs)),
    ...(await ofStorage(core)),
  ];
}

function ofArchive({ archive_seconds: seconds }: Lag): Concern[] {
  if (seconds * 1000 < LAG_TOLERATED_MS) return [];
  const title = `The archive is ${lasting(seconds * 1000)} behind`;
  const detail = 'Invoices and UPOs stay in the ledger meanwhile. Run `doctor` for the cause, then `archive write`.';
  return [{ kind: 'archive_lag', severity: 'warning', title, detail }];
}

function ofReconciliation({ context: seller, differences }: Facts['reconciliations'][number]): Concern[] {
  return (Object.keys(DIFFERENCES) as DifferenceKind[]).flatMap((kind): Concern[] => {
    if (differences[kind] === 0) return [];
    const title = `The ledger and KSeF disagree on ${counted(differences[kind], 'invoice')} of ${seller}: ${kind}`;
    const detail = `${DIFFERENCES[kind]}. Run \`reconcile\` to list them.`;
    return [{ kind: 'reconcile', severity: 'critical', title, detail, seller }];
  });
}

/** One failed run is common, and the next may mend it. */
function ofFeed({ context: seller, role, error }: Facts['sync'][number]): Concern[] {
  if (error === null) return [];
  return [
    {
      kind: 'sync',
      severity: 'notice',
      title: `The last download for ${seller} as ${role} failed`,
      detail: error,
      seller,
    },
  ];
}

function ofOutbox({ outbox_seconds }: Lag): Concern[] {
  return Object.entries(outbox_seconds).flatMap(([name, seconds]): Concern[] => {
    if (seconds * 1000 < LAG_TOLERATED_MS) return [];
    const title = `Outcomes have waited ${lasting(seconds * 1000)} for ${name}`;
    const detail = 'They are kept and tried again. Check that `serve` runs, and read its log for the cause.';
    return [{ kind: 'outbox_lag', severity: 'warning', title, detail }];
  });
}

function ofCertificate({ context: seller, use, expiresAtMs, warning }: SellerCertificate, nowMs: number): Concern[] {
  if (warning === undefined) return [];
  const leftMs = (expiresAtMs ?? nowMs) - nowMs;
  const title =
    leftMs > 0
      ? `The ${use} certificate of ${seller} expires in ${lasting(leftMs)}`
      : `The ${use === 'login' ? 'credentials' : 'offline certificate'} of ${seller} cannot be used`;
  const severity = leftMs < CERTIFICATE_CRITICAL_MS ? 'critical' : 'warning';
  return [{ kind: 'certificate', severity, title, detail: warning, seller }];
}

async function ofStorage({ ledger, settings }: Watcher): Promise<Concern[]> {
  const title = await storageShortage(ledger, settings.freeBytesMin);
  if (title === undefined) return [];
  return [{ kind: 'storage', severity: 'critical', title, detail: 'Intake is paused until there is room again.' }];
}
