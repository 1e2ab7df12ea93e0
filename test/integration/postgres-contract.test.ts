import { ledgerContract } from '../../libs/ledger/test/contract.ts';
import { openAt, usePostgres } from './postgres/fixture.ts';

// Each test makes a ledger. The defaults that an administrator might choose must not matter.
const postgres = usePostgres({ fsync: 'off', default_transaction_isolation: 'serializable' });
let ledgers = 0;

ledgerContract(() => {
  const schema = `ledger_${ledgers++}`;
  const admin = async (text: string) => void (await postgres.server.admin(text, postgres.url));
  return {
    open: (environment = 'test') => openAt(postgres.url, { schema, environment }),
    // A deferred trigger raises PostgreSQL's own error at the latest moment, in the commit.
    async fill() {
      await admin(`create function ${schema}.fail() returns trigger language plpgsql
          as 'begin raise disk_full using message = ''No space left on device''; end';
        create constraint trigger fail after insert on ${schema}.segments initially deferred
          for each row execute function ${schema}.fail()`);
      return () => admin(`drop trigger fail on ${schema}.segments`);
    },
  };
});
