import { z } from 'zod';
import { secretSetting, section, setting } from './declare.ts';

/** No message quotes the URL, and one whose password could be read as a host or a path is refused before it is used. */
function problemWithUrl(text: string): string | undefined {
  const url = URL.parse(text.replace('@/', '@localhost/'));
  if (!/^postgres(ql)?:\/\//.test(text)) return 'must look like postgres://user:password@host:5432/database';
  if (url && url.hash === '' && !url.pathname.includes('@') && (url.pathname !== '' || !url.search.includes('@'))) {
    return undefined;
  }
  return 'is no valid URL. Check the port, and in the password write / ? # @ as %2F %3F %23 %40';
}

export const databaseSettings = section(
  'PostgreSQL',
  'Several nodes share one ledger in PostgreSQL; see [deployment](deployment.md).',
  z
    .object({
      url: secretSetting({
        env: 'DATABASE_URL',
        about:
          'PostgreSQL 14 or later in place of the embedded ledger: `postgres://user:password@host:5432/database`. ' +
          'For TLS add `?sslmode=verify-full`, and `&sslrootcert=PATH` for an authority of your own.',
      }),
      schema: setting(
        z
          .string()
          .regex(/^[a-z_][a-z0-9_]{0,62}$/, 'must be up to 63 small letters, digits and underscores')
          .refine((name) => name !== 'public' && !name.startsWith('pg_'), 'must name a schema for the ledger alone')
          .prefault('ksef_pipeline'),
        {
          env: 'DATABASE_SCHEMA',
          about: "The schema that holds the ledger's tables and nothing else. Made if missing.",
        },
      ),
    })
    .transform(async (given, check) => {
      const message = given.url && problemWithUrl(await given.url());
      if (message) check.addIssue({ code: 'custom', path: ['url'], message });
      return given;
    })
    .prefault({}),
);
