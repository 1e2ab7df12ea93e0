import type { Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

export async function keepUpo({ db }: Tx, upo: Schema['upos']): Promise<void> {
  await db
    .insertInto('upos')
    .values(upo)
    .onConflict((conflict) => conflict.columns(['session_reference', 'page']).doNothing())
    .execute();
}

/** The gzipped pages of a session's UPO, in order. */
export async function readUpoPages({ db }: Sql, sessionReference: string): Promise<Uint8Array[]> {
  const pages = db.selectFrom('upos').select('bytes').where('session_reference', '=', sessionReference).orderBy('page');
  return (await pages.execute()).map((page) => page.bytes);
}
