import { type Account, type Accounts, BATCH_INVOICES_MAX } from '@ksef-pipeline/engine/accounts/account';
import { DEFAULT_ACCOUNT } from '@ksef-pipeline/engine/intake/input';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { z } from 'zod';
import { CommandError } from '../failure.ts';
import { section, setting } from './declare.ts';
import { durationMs, integer, oneOf, textList } from './values.ts';

export const accountName = z.string().regex(/^[\w.-]{1,64}$/, 'must be up to 64 letters, digits, dots and dashes');

const sellers = textList.transform((items, check): Account['sellers'] => {
  if (items.join() === 'all') return 'all';
  return items.map((text) => {
    const id = normalizeContext(text);
    if (!id) check.addIssue(`must be "all" or a list of NIPs with right checksums, and "${text}" is none`);
    return id?.value ?? text;
  });
});

const floodCount = integer(1, 10_000).optional();

const declared = z.object({
  name: setting(accountName.prefault(DEFAULT_ACCOUNT), { about: 'What keys, topics and webhooks call it.' }),
  sellers: setting(sellers.optional(), {
    env: 'KSEF_ACCOUNT_SELLERS',
    about: 'The contexts that it may send for, or `all`.',
    defaultNote: '`all` for `default`, otherwise required',
  }),
  apiRps: setting(integer(1, 1_000_000).prefault('200'), {
    env: 'KSEF_API_RPS',
    about: 'Requests a second, for each of its keys.',
  }),
  batchMax: setting(integer(1, BATCH_INVOICES_MAX).prefault(String(BATCH_INVOICES_MAX)), {
    env: 'KSEF_API_BATCH_MAX',
    about: 'Invoices in one batch request.',
  }),
  floodPause: setting(durationMs.refine((ms) => ms <= DAY_MS, 'must be a day at most').optional(), {
    env: 'KSEF_FLOOD_PAUSE',
    about: 'The least time between two invoices to one buyer.',
  }),
  floodPerHour: setting(floodCount, { env: 'KSEF_FLOOD_PER_HOUR', about: 'Invoices to one buyer in any hour.' }),
  floodPerDay: setting(floodCount, { env: 'KSEF_FLOOD_PER_DAY', about: 'Invoices to one buyer in any 24 hours.' }),
  spendLimit: setting(integer(0, 1e12).optional(), { env: 'KSEF_SPEND_LIMIT', about: 'Invoices in a period.' }),
  spendPeriod: setting(oneOf('day', 'month', 'year').prefault('month'), {
    env: 'KSEF_SPEND_PERIOD',
    about: 'A calendar `day`, `month` or `year`, in UTC.',
  }),
  spendThreshold: setting(integer(1, 100).prefault('80'), {
    env: 'KSEF_SPEND_THRESHOLD',
    about: 'The percentage of the spend limit at which `account.spend_threshold` is announced.',
  }),
});

const account = declared.transform((given, check): Account => {
  const { name, apiRps, batchMax, spendLimit: invoices, spendPeriod: period, spendThreshold: thresholdPercent } = given;
  if (!given.sellers && name !== DEFAULT_ACCOUNT) {
    check.addIssue({ code: 'custom', path: ['sellers'], message: 'is required: list the NIPs, or write "all"' });
  }
  return {
    name,
    apiRps,
    batchMax,
    sellers: given.sellers ?? 'all',
    flood: { pauseMs: given.floodPause || undefined, perHour: given.floodPerHour, perDay: given.floodPerDay },
    spend: invoices === undefined ? undefined : { invoices, period, thresholdPercent },
  };
});

export const accountsSettings = section(
  'Accounts',
  'An account is a producer; see [quotas](quotas.md). The account `default` always exists, and the variables describe it.',
  z.array(account).superRefine((accounts, check) => {
    for (const [index, { name }] of accounts.entries()) {
      if (accounts.findIndex((other) => other.name === name) === index) continue;
      check.addIssue(
        `describe ${name} twice. Give each a name, and use the file or the variables for ${DEFAULT_ACCOUNT}`,
      );
    }
  }),
);

export const quotasSettings = section(
  'Quotas',
  '',
  z
    .object({
      dailyLimit: setting(integer(0, 1e12).optional(), {
        env: 'KSEF_DAILY_LIMIT',
        about: 'Invoices a day, across all accounts. The day ends at midnight UTC.',
      }),
    })
    .prefault({}),
);

interface Declared {
  accounts: Account[];
  quotas: { dailyLimit?: number };
}

export function accountsOf(settings: Declared): Accounts {
  const all = [account.parse({}), ...settings.accounts];
  return { byName: new Map(all.map((one) => [one.name, one])), dailyLimit: settings.quotas.dailyLimit };
}

export function accountNamed(settings: Declared, name: string): Account {
  const { byName } = accountsOf(settings);
  const named = byName.get(name);
  if (named) return named;
  const known = [...byName.keys()].join(', ');
  throw new CommandError(`there is no account ${name}. Add it to the settings, or use one of: ${known}`);
}
