import { DEFAULT_SETTINGS as DEFAULTS } from '@ksef-pipeline/engine/setup';
import { dateSchema } from '@ksef-pipeline/engine/timing/date-schema';
import { z } from 'zod';
import { section, setting } from './declare.ts';
import { durationMs, durationText, integer, oneOf, sizeBytes, sizeText } from './values.ts';

export const sendingSettings = section(
  'Sending',
  '',
  z
    .object({
      batchWindow: setting(durationMs.prefault(durationText(DEFAULTS.batchWindowMs)), {
        env: 'KSEF_BATCH_WINDOW',
        about: 'The longest wait before a batch is sealed. `submit` does not wait for it.',
      }),
      compression: setting(oneOf('tar.gz', 'zip').prefault(DEFAULTS.compression), {
        env: 'KSEF_COMPRESSION',
        about: 'The form of a package: `tar.gz`, or `zip`, which is larger and slower to make.',
      }),
      partSize: setting(
        sizeBytes
          .refine((size) => size >= 1000 && size <= 100e6, 'must be from 1kB to 100MB')
          .prefault(sizeText(DEFAULTS.partBytes)),
        { env: 'KSEF_PART_SIZE', about: 'Bytes per part of a package; raised when 50 parts would not suffice.' },
      ),
      uploadConcurrency: setting(integer(1, 50).prefault(String(DEFAULTS.uploadConcurrency)), {
        env: 'KSEF_UPLOAD_CONCURRENCY',
        about: 'Parts uploaded at once.',
      }),
      fallbackWait: setting(durationMs.prefault(durationText(DEFAULTS.fallbackWaitMs)), {
        env: 'KSEF_FALLBACK_WAIT',
        about: 'How long an `offline_fallback` invoice waits for its number when its producer names no wait.',
      }),
      issuedNotBefore: setting(dateSchema.optional(), {
        env: 'KSEF_ISSUED_NOT_BEFORE',
        about: 'Invoices dated earlier are `held`, which guards against sending history by mistake.',
      }),
    })
    .prefault({}),
);
