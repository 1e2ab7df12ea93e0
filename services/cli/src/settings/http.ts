import { isIP } from 'node:net';
import { z } from 'zod';
import { accountName } from './accounts.ts';
import { pathSetting, secretSetting, section, setting } from './declare.ts';
import { durationMs, exactHttpUrl, integer, sizeBytes, textList } from './values.ts';

function isRange(text: string): boolean {
  const [, address = '', prefix = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(prefix) <= (isIP(address) === 4 ? 32 : 128);
}

const ranges = textList.refine((items) => items.every(isRange), 'must be addresses or ranges, such as 10.0.0.0/8');
const positiveMs = durationMs.refine((ms) => ms > 0, 'must be longer than zero');

export const httpSettings = section(
  'HTTP',
  'One port serves the [API](http-api.md), the console, health and metrics.',
  z
    .object({
      host: setting(z.string().prefault('127.0.0.1'), {
        env: 'KSEF_HTTP_HOST',
        about: 'The address to listen on. The port speaks plain HTTP: put TLS in front of any other than loopback.',
      }),
      port: setting(integer(0, 65535).prefault('8080'), { env: 'KSEF_HTTP_PORT', about: '0 takes a free port.' }),
      trustedProxies: setting(ranges.optional(), {
        env: 'KSEF_HTTP_TRUSTED_PROXIES',
        about: 'Addresses or ranges whose `X-Forwarded-For` is believed.',
      }),
      loginExempt: setting(ranges.optional(), {
        env: 'KSEF_HTTP_LOGIN_EXEMPT',
        about: 'Addresses or ranges that failed logins never lock out, such as that of a chain of shops.',
      }),
      maxBodySize: setting(
        sizeBytes.refine((size) => size >= 1000 && size <= 256e6, 'must be from 1kB to 256MB').prefault('32MB'),
        { env: 'KSEF_HTTP_MAX_BODY_SIZE', about: 'The largest request body, as sent and once inflated.' },
      ),
      requestTimeout: setting(positiveMs.prefault('30s'), {
        env: 'KSEF_HTTP_REQUEST_TIMEOUT',
        about: 'A request must arrive whole within this time.',
      }),
      maxConnections: setting(integer(1, 1_000_000).prefault('4096'), {
        env: 'KSEF_HTTP_MAX_CONNECTIONS',
        about: 'Further connections are closed at once.',
      }),
      idempotencyLifetime: setting(positiveMs.prefault('24h'), {
        env: 'KSEF_HTTP_IDEMPOTENCY_LIFETIME',
        about: 'How long an `Idempotency-Key` keeps its answer.',
      }),
    })
    .prefault({}),
);

const webhookUrl = exactHttpUrl.refine(
  (url) => new URL(url).username === '',
  'must hold no user name: the signature proves the sender',
);

const webhook = z
  .object({
    name: setting(accountName.prefault('default'), { about: 'Names its deliveries, which outlive a change of URL.' }),
    url: setting(webhookUrl, {
      env: 'KSEF_WEBHOOK_URL',
      about: 'Where messages are posted.',
      defaultNote: 'required',
    }),
    secret: secretSetting({
      env: 'KSEF_WEBHOOK_SECRET',
      about:
        'Required: `whsec_` and 24 to 64 random bytes in base64. While you change it, give both with a space between.',
    }),
    account: setting(accountName.optional(), {
      env: 'KSEF_WEBHOOK_ACCOUNT',
      about: "Only this account's messages.",
      defaultNote: 'every account',
    }),
    events: setting(textList.optional(), {
      env: 'KSEF_WEBHOOK_EVENTS',
      about: 'Only these types, such as `invoice.rejected`.',
      defaultNote: 'every type',
    }),
  })
  .transform(({ secret, ...rest }, check) => {
    if (!secret) check.addIssue({ code: 'custom', path: ['secret'], message: 'is required' });
    return secret ? { ...rest, secret } : z.NEVER;
  });

export const webhooksSettings = section(
  'Webhooks',
  'See [webhooks](webhooks.md). The file lists any number of them, and the variables add one more.',
  z.array(webhook).refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'need a name each'),
);

export const watchSettings = section(
  'Drop folder',
  'See [drop folder](drop-folder.md).',
  z
    .object({
      dir: pathSetting({ env: 'KSEF_WATCH_DIR', about: 'The folder that `serve` takes files from; also `--watch`.' }),
      account: setting(accountName.prefault('default'), {
        env: 'KSEF_WATCH_ACCOUNT',
        about: 'The account that its invoices belong to.',
      }),
      quietTime: setting(positiveMs.prefault('2s'), {
        env: 'KSEF_WATCH_QUIET_TIME',
        about: 'A file is taken once it has not changed for this long.',
      }),
      unfinishedTime: setting(positiveMs.prefault('1m'), {
        env: 'KSEF_WATCH_UNFINISHED_TIME',
        about: 'The same, for a file that does not end as a whole document does.',
      }),
    })
    .prefault({}),
);
