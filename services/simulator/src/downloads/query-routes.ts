import { z } from 'zod';
import { hashedFile, json, type Reply } from '../exchange.ts';
import { pageSizeField } from '../paging.ts';
import { badRequest, Refusal } from '../refusal.ts';
import { type AuthorisedCall, type Route, reading, readJson, readQuery } from '../route.ts';
import { preciseTimestamp } from '../time.ts';
import { metadataOf } from './metadata.ts';
import { filtersField, isPartyTo, runQuery } from './query.ts';

const pageQuery = z.object({
  sortOrder: z.enum(['Asc', 'Desc']).default('Asc'),
  /** Counts pages, not invoices. */
  pageOffset: z.coerce.number().int().min(0).default(0),
  pageSize: pageSizeField(250),
});

export function bodiesNotKept(): Refusal {
  return new Refusal(501, 'This simulator was started without keeping invoice bodies.');
}

function download({ world: { registry }, login, params: [ksefNumber] }: AuthorisedCall): Reply {
  const invoice = registry.find(ksefNumber);
  const isOwn = invoice?.delivery.session.owner.context.value === login.context.value;
  if (!invoice || !(isOwn || isPartyTo(invoice, login.context))) throw badRequest(21164, `There is no ${ksefNumber}.`);
  if (!registry.isVisible(invoice)) throw badRequest(21165, 'Try again later.');
  if (!invoice.body) throw bodiesNotKept();
  return hashedFile(invoice.body);
}

function queryMetadata(call: AuthorisedCall): Reply {
  const { registry, settings } = call.world;
  const { sortOrder, pageOffset, pageSize } = readQuery(call, pageQuery);
  const result = runQuery(call, readJson(call, filtersField));
  if (!result) throw badRequest(21183, 'dateRange.from is after the high-water mark.');
  const start = pageOffset * pageSize;
  if (start >= settings.queryInvoicesMax) {
    throw badRequest(21405, `A query yields ${settings.queryInvoicesMax} invoices; narrow dateRange.`);
  }
  const end = Math.min(start + pageSize, settings.queryInvoicesMax);
  const invoices = sortOrder === 'Desc' ? result.invoices.reverse() : result.invoices;
  const hasMore = invoices.length > end;
  return json(200, {
    hasMore,
    isTruncated: hasMore && end === settings.queryInvoicesMax,
    permanentStorageHwmDate: result.highWaterMarkUs && preciseTimestamp(result.highWaterMarkUs),
    invoices: invoices.slice(start, end).map((invoice) => metadataOf(registry, invoice)),
  });
}

export const queryRoutes: Route[] = [
  { on: 'GET /v2/invoices/ksef/{}', ...reading, operation: 'download', group: 'invoiceDownload', answer: download },
  {
    on: 'POST /v2/invoices/query/metadata',
    ...reading,
    operation: 'metadata',
    group: 'invoiceMetadata',
    answer: queryMetadata,
  },
];
