import { SYNC_EVERY_MIN_MS } from '@ksef-pipeline/engine/sync/calendar';
import { ROLES } from '@ksef-pipeline/engine/sync/roles';
import { dateSchema } from '@ksef-pipeline/engine/timing/date-schema';
import { z } from 'zod';
import { section, setting } from './declare.ts';
import { durationMs, flag, integer, oneOf, textList } from './values.ts';

const interval = durationMs
  .refine((ms) => ms >= SYNC_EVERY_MIN_MS, 'must be 15m or more, which is what KSeF asks')
  .optional();

const roles = textList.pipe(z.array(oneOf(...ROLES)).min(1, 'must name at least one role'));

export const syncSettings = section(
  'Sync and reconcile',
  '`serve` downloads and compares nothing until an interval is set. Both need the `InvoiceRead` permission.',
  z
    .object({
      every: setting(interval, {
        env: 'KSEF_SYNC_EVERY',
        about: 'How often `serve` downloads new invoices for each seller and role, such as `1h`; at least `15m`.',
      }),
      roles: setting(roles.prefault(ROLES.join()), {
        env: 'KSEF_SYNC_ROLES',
        about: 'The roles in which invoices are downloaded.',
      }),
      from: setting(dateSchema.optional(), {
        env: 'KSEF_SYNC_FROM',
        about: 'The first day to download. Moving it back lists everything since then again.',
        defaultNote: '2026-02-01, when KSeF 2.0 opened',
      }),
      backfillAtNight: setting(flag.prefault('false'), {
        env: 'KSEF_SYNC_BACKFILL_AT_NIGHT',
        about: 'Until a role has caught up once, `serve` downloads it only from 20:00 to 06:00 in Warsaw.',
      }),
      reconcileEvery: setting(interval, {
        env: 'KSEF_RECONCILE_EVERY',
        about: 'How often `serve` compares the ledger with KSeF, such as `1d`; at least `15m`.',
      }),
      reconcileDays: setting(integer(1, 366).prefault('7'), {
        env: 'KSEF_RECONCILE_DAYS',
        about: 'The days, up to today, that a comparison covers unless `--from` is given.',
      }),
    })
    .prefault({}),
);
