import { afterAll, beforeAll } from 'vitest';
import { startPostgres } from '../../infra/servers/postgres.ts';
import { openSite } from '../e2e/api-fixture.ts';
import { quotaSuite } from '../e2e/api-quota-suite.ts';
import { requestSuite } from '../e2e/api-request-suite.ts';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

const open = async (file = {}) => openSite(file, { DATABASE_URL: await postgres.createDatabase() });

requestSuite(open);
quotaSuite(open);
