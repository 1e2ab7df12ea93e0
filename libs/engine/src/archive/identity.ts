import { randomUUID } from 'node:crypto';
import { readMeta, writeMeta } from '@ksef-pipeline/ledger/meta';
import type { Storage } from './documents.ts';

interface Identity {
  id: string;
  environment: string;
}

const IDENTITY_KEY = 'archive.json';
const KNOWN_ARCHIVE = 'archive';

/**
 * Makes sure that the store is the archive which this ledger has been writing to, and gives the ledger's environment.
 * Bodies leave the ledger on the archive's word, so an unmounted share, a new bucket or one node's own folder must not
 * pass for it. A ledger that has no archive yet takes this one, as any does with `adopt`.
 */
export async function joinArchive({ ledger, archive, signal }: Storage, adopt = false): Promise<string> {
  const environment = (await readMeta<string>(ledger, 'environment')) ?? '';
  const known = adopt ? undefined : await readMeta<{ id: string; location: string }>(ledger, KNOWN_ARCHIVE);
  const stored = await archive.get(IDENTITY_KEY, { signal });
  const found: Identity | undefined = stored && JSON.parse(stored.toString());
  if (found && found.environment !== environment) {
    throw new Error(
      `The archive at ${archive.location} belongs to the ${found.environment} environment, and the ledger to ` +
        `${environment}. Give each environment its own KSEF_ARCHIVE_DIR or S3_PREFIX.`,
    );
  }
  if (known && known.id !== found?.id) {
    throw new Error(
      `${archive.location} is not the archive that this ledger began at ${known.location}. ` +
        'Point the settings at that one, or copy all of it here; if it is lost, run `archive write --adopt`.',
    );
  }
  if (known) return environment;
  const identity = found ?? { id: randomUUID(), environment };
  if (!found) await archive.put(IDENTITY_KEY, Buffer.from(`${JSON.stringify(identity)}\n`), signal);
  await ledger.write((tx) => writeMeta(tx, KNOWN_ARCHIVE, { id: identity.id, location: archive.location }));
  return environment;
}

/** `unfinished` while a restore runs or was cut short, and `damaged` if one ended without some files. */
export const RESTORING = 'restoring';

/** Such a ledger lacks invoices that KSeF holds, and would send them again. */
export async function isHalfRestored(ledger: Storage['ledger']): Promise<boolean> {
  return (await readMeta(ledger, RESTORING)) === 'unfinished';
}
