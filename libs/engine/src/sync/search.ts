import type { Store } from '@ksef-pipeline/archive/store';
import { warsawDayEndMs, warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { readDownloads } from '@ksef-pipeline/ledger/downloads/rows';
import { type DownloadFilter, findDownloads } from '@ksef-pipeline/ledger/downloads/search';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import { z } from 'zod';
import { dateSchema } from '../timing/date-schema.ts';
import { xmlReader } from './bundle.ts';
import { type Download, renderDownload } from './download-row.ts';
import { ROLES, roleBit } from './roles.ts';

const PAGE_MAX = 1000;

const text = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\0]*$/, 'must not hold a NUL');

/** Takes text, as a query string or a command line gives it. */
export const downloadQuery = z.strictObject({
  context: text.optional().describe('The seller in the settings for whom it was downloaded'),
  role: z.enum(ROLES).optional().describe("The context's part in the invoice"),
  number: text.optional().describe('A KSeF number or an invoice number'),
  party: text.optional().describe("The seller's or buyer's tax id, or a part of either's name"),
  issued_from: dateSchema.optional().describe('The first date of issue'),
  issued_to: dateSchema.optional().describe('The last date of issue'),
  received_from: dateSchema.optional().describe('The first date of receipt, in Warsaw'),
  received_to: dateSchema.optional().describe('The last date of receipt, in Warsaw'),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'must be a next_cursor')
    .optional()
    .describe("The last page's next_cursor"),
  limit: z.coerce.number<string | number>().int().min(1).max(PAGE_MAX).default(100),
});

export type DownloadQuery = z.output<typeof downloadQuery>;

/**
 * Searches what `sync` has stored, the latest download first; KSeF is not asked. `allowed` limits it to some contexts.
 * Only a null cursor marks the end: a search that has read a million rows gives a short page.
 */
export async function searchDownloads(
  from: Sql,
  query: DownloadQuery,
  allowed?: string[],
): Promise<{ downloads: Download[]; next_cursor: string | null }> {
  const beforeId = query.cursor === undefined ? undefined : Number(query.cursor);
  const page = await findDownloads(from, filterOf(query, allowed), { beforeId, limit: query.limit });
  return { downloads: page.rows.map(renderDownload), next_cursor: page.beforeId?.toString() ?? null };
}

/** Every invoice that the query's filters find, with its XML unless that is owed. */
export async function* readAllDownloads(
  from: Sql,
  archive: Store,
  query: DownloadQuery,
): AsyncIterable<{ ksefNumber: string; xml: Buffer | undefined }> {
  const readXml = xmlReader(archive);
  for (let beforeId: number | null = Number.MAX_SAFE_INTEGER; beforeId !== null; ) {
    const page = await findDownloads(from, filterOf(query, undefined), { beforeId, limit: PAGE_MAX });
    for (const row of page.rows) yield { ksefNumber: row.ksef_number, xml: await readXml(row) };
    beforeId = page.beforeId;
  }
}

function filterOf(query: DownloadQuery, allowed: string[] | undefined): DownloadFilter {
  const { context, role, number, party, received_from, received_to } = query;
  return {
    contexts: context === undefined ? allowed : [context].filter(() => allowed?.includes(context) ?? true),
    roleBit: role && roleBit(role),
    number,
    party,
    issuedFrom: query.issued_from,
    issuedTo: query.issued_to,
    receivedFromMs: received_from === undefined ? undefined : warsawDayStartMs(received_from),
    receivedBeforeMs: received_to === undefined ? undefined : warsawDayEndMs(received_to),
  };
}

/** The invoice, and the way to its XML, which is undefined while it is owed. */
export async function findDownload(
  from: Sql,
  ksefNumber: string,
  allowed?: string[],
): Promise<{ download: Download; readXml(archive: Store): Promise<Buffer | undefined> } | undefined> {
  const rows = (await readDownloads(from, [ksefNumber])).filter((row) => allowed?.includes(row.context) ?? true);
  const row = rows.find(({ bundle }) => bundle !== null) ?? rows[0];
  return row && { download: renderDownload(row), readXml: (archive: Store) => xmlReader(archive)(row) };
}
