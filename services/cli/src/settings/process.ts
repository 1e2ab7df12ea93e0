import { z } from 'zod';
import { pathSetting, section, setting } from './declare.ts';
import { durationMs, integer, oneOf } from './values.ts';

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
        about: 'Threads that inspect invoices and pack batches.',
        defaultNote: 'by the number of cores',
      }),
      drainDeadline: setting(durationMs.prefault('25s'), {
        env: 'KSEF_DRAIN_DEADLINE',
        about: 'How long work under way may go on after SIGTERM. Whatever is cut short resumes at the next start.',
      }),
      logLevel: setting(oneOf('debug', 'info', 'warn', 'error', 'silent').optional(), {
        env: 'KSEF_LOG_LEVEL',
        about: '`debug`, `info`, `warn`, `error` or `silent`. Logs go to standard error: JSON, or text on a terminal.',
        defaultNote: '`info` for `serve`, otherwise `warn`',
      }),
    })
    .prefault({}),
);
