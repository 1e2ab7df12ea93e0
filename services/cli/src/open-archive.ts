import { join } from 'node:path';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import { s3Store } from '@ksef-pipeline/archive/s3';
import { lazyConnection } from '@ksef-pipeline/archive/s3-connection';
import { inputFetcher } from '@ksef-pipeline/archive/s3-inputs';
import type { Store } from '@ksef-pipeline/archive/store';
import type { Transport } from '@ksef-pipeline/ksef/call';
import { CommandError } from './failure.ts';
import { dataDirOf } from './open-ledger.ts';
import type { Settings } from './settings/schema.ts';

/** Above KSeF's 3 MB, so that an invoice just too large is refused by the inspection, which says more. */
const INPUT_OBJECT_BYTES_MAX = 4_000_000;
const ENCRYPTIONS = { aes256: 'AES256', 'aws:kms': 'aws:kms' } as const;
const LOCK_MODES = { governance: 'GOVERNANCE', compliance: 'COMPLIANCE' } as const;

/** Nothing is loaded, created or called until the store is used, and there is nothing to close. */
export function openArchive(settings: Settings, transport: Transport): Store {
  const { bucket, prefix = '', endpoint, region, encryption, kmsKeyId, lockMode, lockFor = 0 } = settings.archive.s3;
  if (bucket === undefined) return directoryStore(settings.archive.dir ?? join(dataDirOf(settings), 'archive'));
  return s3Store(lazyConnection({ transport, endpoint, region }), {
    bucket,
    prefix,
    encryption: encryption && ENCRYPTIONS[encryption],
    kmsKeyId,
    lock: lockMode && { mode: LOCK_MODES[lockMode], forMs: lockFor },
  });
}

/** The engine's `fetchBody`, if `xml_s3` is turned on. */
export function bodyFetcher(settings: Settings, transport: Transport): ReturnType<typeof inputFetcher> | undefined {
  const { inputPrefix, endpoint, region } = settings.archive.s3;
  if (inputPrefix === undefined) return undefined;
  if (!inputPrefix.includes('{account}') && settings.accounts.some((account) => account.sellers !== 'all')) {
    throw new CommandError(
      "accounts are kept to their sellers, and could name each other's objects. Put {account} in S3_INPUT_PREFIX, as in s3://bucket/in/{account}/",
    );
  }
  return inputFetcher(lazyConnection({ transport, endpoint, region }), inputPrefix, INPUT_OBJECT_BYTES_MAX);
}
