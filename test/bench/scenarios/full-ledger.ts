import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import type { Bench } from '../bench.ts';
import { percent, printRuns } from '../measure.ts';
import { benchSeller, eventsFile, measureSubmit, ndjsonBaseline, writeEvents } from '../submit-job.ts';

const TIMES = 40;

/** The main job into a ledger that holds 40 times as many accepted invoices of the same seller. */
export async function measure(bench: Bench): Promise<void> {
  const { env, invoice } = benchSeller(bench);
  const sameLedger = { env: { KSEF_DATA_DIR: env.KSEF_DATA_DIR } };
  const earlier = writeEvents(bench, bench.count, (index) => {
    return { client_ref: `order-${index}-earlier`, xml: invoice(index, { number: `FV/${index}/earlier` }) };
  });
  await measureSubmit(bench, earlier, sameLedger);
  multiply(join(env.KSEF_DATA_DIR, 'ledger.sqlite'));
  const empty = await ndjsonBaseline(bench);
  const full = await measureSubmit(bench, eventsFile(bench), sameLedger);
  printRuns(bench.count, { 'an empty ledger': empty, [`one of ${bench.count * TIMES}`]: full });
  console.log(`  ${percent(empty.wallMs, full.wallMs)} of the empty ledger's rate`);
}

/** Copies the rows. Their numbers and references fall between the new ones, the worst case for the indexes. */
function multiply(path: string) {
  const ledger = new DatabaseSync(path);
  const columns = ledger
    .prepare("select name from pragma_table_info('invoices')")
    .all()
    .map(({ name }) => name);
  const varied = ['client_ref', 'invoice_number', 'ksef_number'];
  const values = columns.map((name) =>
    name === 'id' ? 'id - n * 1000000000' : varied.includes(name) ? `${name} || n` : name,
  );
  ledger.exec(`pragma cache_size = -1000000;
    with recursive copy (n) as (select ${TIMES - 1} union all select n - 1 from copy where n > 1)
    insert into invoices (${columns}) select ${values} from copy cross join invoices;
    update tallies set count = count * ${TIMES}`);
  ledger.close();
}
