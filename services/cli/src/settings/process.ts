import { DEFAULT_SETTINGS as DEFAULTS } from '@ksef-pipeline/engine/setup';
import { z } from 'zod';
import { pathSetting, section, setting } from './declare.ts';
import { durationMs, durationText, integer, oneOf, sizeBytes, sizeText } from './values.ts';

export const processSettings = section(
  'Process',
  '',
  z
    .object({
      dataDir: pathSetting({
        env: 'KSEF_DATA_DIR',
        about: 'The folder of the embedded ledger. A ledger belongs to one KSeF environment and refuses any other.',
        defaultNote: "the user's data folder, one per environment",
      }),
      workerThreads: setting(integer(1, 64).optional(), {
        env: 'KSEF_WORKER_THREADS',
        about: 'Threads that inspect invoices and read UPOs.',
        defaultNote: 'one per core, up to 4',
      }),
      drainDeadline: setting(durationMs.prefault('25s'), {
        env: 'KSEF_DRAIN_DEADLINE',
        about: 'How long work under way may go on after SIGTERM. Whatever is cut short resumes at the next start.',
      }),
      lease: setting(
        durationMs.refine((ms) => ms >= 1000, 'must be at least 1s').prefault(durationText(DEFAULTS.leaseMs)),
        {
          env: 'KSEF_LEASE',
          about: 'A process that is silent for this long loses its sellers to another on the same ledger.',
        },
      ),
      minFreeSpace: setting(sizeBytes.prefault(sizeText(DEFAULTS.freeBytesMin)), {
        env: 'KSEF_MIN_FREE_SPACE',
        about: 'Intake pauses while less than this is free where the ledger is kept.',
      }),
      logLevel: setting(oneOf('debug', 'info', 'warn', 'error', 'silent').optional(), {
        env: 'KSEF_LOG_LEVEL',
        about: '`debug`, `info`, `warn`, `error` or `silent`. Logs go to standard error: JSON, or text on a terminal.',
        defaultNote: '`info` for `serve`, otherwise `warn`',
      }),
    })
    .prefault({}),
);
