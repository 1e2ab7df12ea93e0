import { checkArchive } from '@ksef-pipeline/engine/archive/health';
import { writeMeta } from '@ksef-pipeline/ledger/meta';
import { ledgerPlace } from '../open-ledger.ts';
import type { Runtime } from '../runtime.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

/** An urgent invoice waits for several commits in a row. */
const SLOW_COMMIT_MS = 250;
const ARCHIVE_WAIT_MAX_MS = 20_000;

export async function checkLedger({ ledger, engine, settings }: Runtime): Promise<Finding[]> {
  const startMs = performance.now();
  await ledger.write((tx) => writeMeta(tx, 'checked_at_ms', tx.nowMs));
  const tookMs = Math.round(performance.now() - startMs);
  const message = `${await ledgerPlace(settings)} took a durable write in ${tookMs} ms`;
  const shortage = await engine.storageShortage();
  return [
    tookMs < SLOW_COMMIT_MS
      ? ok('ledger', message)
      : warning('ledger', message, 'If it stays so, use a faster disk or a nearer database.'),
    ...(shortage ? [failure('ledger', shortage, 'Make room: intake pauses below KSEF_MIN_FREE_SPACE.')] : []),
  ];
}

export async function checkArchiveStore({ ledger, archive, clock }: Runtime): Promise<Finding[]> {
  const signal = AbortSignal.timeout(ARCHIVE_WAIT_MAX_MS);
  const { status, message } = await checkArchive({ ledger, archive, signal }, clock.nowMs());
  if (status === 'ok') return [ok('archive', message)];
  if (status === 'warning') return [warning('archive', message, 'If `serve` is running, its log has the cause.')];
  return [
    failure(
      'archive',
      message,
      'Check KSEF_ARCHIVE_DIR, or the S3 settings and credentials. Sending goes on meanwhile.',
    ),
  ];
}
