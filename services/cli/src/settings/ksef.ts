import { ENVIRONMENTS } from '@ksef-pipeline/ksef/environments';
import { z } from 'zod';
import { section, setting } from './declare.ts';
import { flag, httpUrl, oneOf } from './values.ts';

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

const declared = z.object({
  env: setting(oneOf('test', 'demo', 'production').optional(), {
    env: 'KSEF_ENV',
    about: "The Ministry's environment: `test`, `demo` or `production`.",
    defaultNote: 'this or `KSEF_URL` is required',
  }),
  url: setting(httpUrl.optional(), {
    env: 'KSEF_URL',
    about: "A simulator's base URL, ending in `/v2`. No Ministry host is then called, and QR links name `test`.",
  }),
  allowHttp: setting(flag.prefault('false'), {
    env: 'KSEF_ALLOW_HTTP',
    about: 'Lets `KSEF_URL` use plain HTTP beyond loopback, as inside a Compose network.',
  }),
  latarniaUrl: setting(httpUrl.optional(), {
    env: 'KSEF_LATARNIA_URL',
    about: "KSeF's availability service. It informs legal deadlines and never gates sending.",
    defaultNote: "the Ministry's in production, otherwise none",
  }),
});

function problemWithUrl(url: string, { env, allowHttp }: z.output<typeof declared>): string | undefined {
  const { protocol, hostname, pathname } = new URL(url);
  if (hostname.endsWith('.mf.gov.pl')) return "is for a simulator. Name the Ministry's environment in KSEF_ENV instead";
  if (env === 'production') return 'is for a simulator, but KSEF_ENV is production. Remove one of them';
  if (!pathname.endsWith('/v2')) return 'must end in /v2, as in http://127.0.0.1:8090/v2';
  if (protocol === 'http:' && !LOOPBACK.test(hostname) && !allowHttp) {
    return 'would send credentials in plain HTTP beyond this machine. Use https://, or set KSEF_ALLOW_HTTP=true';
  }
  return undefined;
}

/** `environment` is what a ledger belongs to; `name` picks the rules and QR links, and is `test` for a simulator. */
export const ksefSettings = section(
  'KSeF',
  'Every outbound call, upload and UPO links included, honours `HTTPS_PROXY` and `NO_PROXY`.',
  declared
    .transform((given, context) => {
      const { env, url, latarniaUrl } = given;
      if (url) {
        const message = problemWithUrl(url, given);
        if (message) context.addIssue({ code: 'custom', path: ['url'], message });
        return { environment: 'simulator' as const, name: 'test' as const, baseUrl: url, latarniaUrl };
      }
      if (env) {
        const ministry = ENVIRONMENTS[env];
        const { baseUrl } = ministry;
        return { environment: env, name: env, baseUrl, latarniaUrl: latarniaUrl ?? ministry.latarniaUrl ?? undefined };
      }
      const message = 'is required: set it to test, demo or production, or set KSEF_URL to use a simulator';
      context.addIssue({ code: 'custom', path: ['env'], message });
      return z.NEVER;
    })
    .prefault({}),
);
