import { z } from 'zod';
import { accountsSettings, quotasSettings } from './accounts.ts';
import { archiveSettings } from './archive.ts';
import { databaseSettings } from './database.ts';
import { httpSettings, watchSettings, webhooksSettings } from './http.ts';
import { kafkaSettings } from './kafka.ts';
import { ksefSettings } from './ksef.ts';
import { processSettings } from './process.ts';
import { sellersSettings } from './sellers.ts';
import { sendingSettings } from './sending.ts';
import { syncSettings } from './sync.ts';

/** The one declaration behind the variables, the YAML file and docs/settings.md, in the order of that page. */
export const settingsSchema = z.object({
  ksef: ksefSettings,
  sellers: sellersSettings,
  sending: sendingSettings,
  kafka: kafkaSettings,
  database: databaseSettings,
  http: httpSettings,
  accounts: accountsSettings,
  quotas: quotasSettings,
  webhooks: webhooksSettings,
  watch: watchSettings,
  archive: archiveSettings,
  sync: syncSettings,
  process: processSettings,
});

export type Settings = z.output<typeof settingsSchema>;
