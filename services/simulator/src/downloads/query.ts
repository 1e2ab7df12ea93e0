import { z } from 'zod';
import { type Context, nipOf } from '../auth/context.ts';
import type { StoredInvoice } from '../invoices/invoice.ts';
import { badRequest } from '../refusal.ts';
import type { AuthorisedCall } from '../route.ts';
import { DAY_MS, HOUR_MS, timestampField, warsawDay } from '../time.ts';
import { type Metadata, metadataOf } from './metadata.ts';

/** 100 days, in UTC or in Warsaw, where a change of the clocks may add an hour. */
const RANGE_US_MAX = (100 * DAY_MS + HOUR_MS) * 1000;
const AMOUNT_FIELDS = { Brutto: 'grossAmount', Netto: 'netAmount', Vat: 'vatAmount' } as const;

const role = z.enum(['Subject1', 'Subject2', 'Subject3', 'SubjectAuthorized']);

export const filtersField = z.object({
  subjectType: role,
  dateRange: z.object({
    dateType: z.enum(['Issue', 'Invoicing', 'PermanentStorage']),
    from: timestampField,
    to: timestampField.nullish(),
    restrictToPermanentStorageHwmDate: z.boolean().nullish(),
  }),
  ksefNumber: z.string().nullish(),
  invoiceNumber: z.string().nullish(),
  amount: z
    .object({ type: z.enum(['Brutto', 'Netto', 'Vat']), from: z.number().nullish(), to: z.number().nullish() })
    .nullish(),
  sellerNip: z.string().nullish(),
  buyerIdentifier: z.object({ type: z.enum(['Nip', 'VatUe', 'Other', 'None']), value: z.string().nullish() }).nullish(),
  currencyCodes: z.array(z.string()).nullish(),
  invoicingMode: z.enum(['Online', 'Offline']).nullish(),
  isSelfInvoicing: z.boolean().nullish(),
  formType: z.enum(['FA', 'PEF', 'FA_RR']).nullish(),
  invoiceTypes: z.array(z.string()).nullish(),
  hasAttachment: z.boolean().nullish(),
});

export type Filters = z.infer<typeof filtersField>;

export interface QueryResult {
  /** Oldest first, by the date that was filtered on. */
  invoices: StoredInvoice[];
  highWaterMarkUs?: number;
}

const ROLES: Record<z.infer<typeof role>, (invoice: StoredInvoice, context: Context) => boolean> = {
  Subject1: ({ facts, delivery }, context) =>
    facts.sellerNip === context.value ||
    (facts.sellerNip === nipOf(context) && delivery.session.owner.context.value === context.value),
  Subject2: ({ facts }, context) => facts.buyerNip === context.value,
  Subject3: ({ facts }, context) => facts.thirdParties.includes(context.value),
  SubjectAuthorized: ({ facts }, context) => facts.authorisedNip === context.value,
};

export function isPartyTo(invoice: StoredInvoice, context: Context): boolean {
  return Object.values(ROLES).some((hasRole) => hasRole(invoice, context));
}

/** Undefined when the range is restricted to the high-water mark and begins after it. Both of its ends count. */
export function runQuery({ world, login, nowMs }: AuthorisedCall, filters: Filters): QueryResult | undefined {
  const { registry } = world;
  const { subjectType, dateRange, ...others } = filters;
  const { dateType, from } = dateRange;
  let to = dateRange.to ?? Math.max(nowMs * 1000, from);
  if (to < from || to - from > RANGE_US_MAX)
    throw badRequest(21405, 'dateRange must run forward, for at most 100 days.');
  const highWaterMarkUs = dateType === 'PermanentStorage' ? Math.min(to, registry.highWaterMarkUs(nowMs)) : undefined;
  if (highWaterMarkUs !== undefined && dateRange.restrictToPermanentStorageHwmDate) to = highWaterMarkUs;
  if (to < from) return undefined;
  const dateOf = DATES[dateType];
  const [first, last] = dateType === 'Issue' ? [dayOf(from), dayOf(to)] : [from, to];
  const isNarrowed = Object.values(others).some((value) => value !== undefined && value !== null);
  const invoices = registry.filter(
    (invoice) =>
      dateOf(invoice) >= first &&
      dateOf(invoice) <= last &&
      ROLES[subjectType](invoice, login.context) &&
      registry.isVisible(invoice) &&
      (!isNarrowed || matches(metadataOf(registry, invoice), filters)),
  );
  return { invoices: invoices.sort((a, b) => dateOf(a) - dateOf(b)), highWaterMarkUs };
}

const DATES: Record<Filters['dateRange']['dateType'], (invoice: StoredInvoice) => number> = {
  Issue: ({ facts }) => Date.parse(facts.issueDate),
  Invoicing: ({ delivery }) => delivery.receivedAtMs * 1000,
  PermanentStorage: ({ storedAtUs }) => storedAtUs,
};

function dayOf(atUs: number): number {
  return Date.parse(warsawDay(Math.floor(atUs / 1000)));
}

function matches(metadata: Metadata, filters: Filters): boolean {
  const { amount, buyerIdentifier, currencyCodes, invoiceTypes } = filters;
  const pairs = [
    [filters.ksefNumber, metadata.ksefNumber],
    [filters.invoiceNumber, metadata.invoiceNumber],
    [filters.sellerNip, metadata.seller.nip],
    [buyerIdentifier?.type, metadata.buyer.identifier.type],
    [buyerIdentifier?.value, metadata.buyer.identifier.value],
    [filters.invoicingMode, metadata.invoicingMode],
    [filters.isSelfInvoicing, metadata.isSelfInvoicing],
    [filters.formType, metadata.formCode.value],
    [filters.hasAttachment, metadata.hasAttachment],
  ];
  const sum = metadata[AMOUNT_FIELDS[amount?.type ?? 'Brutto']];
  return (
    pairs.every(([wanted, actual]) => (wanted ?? actual) === actual) &&
    sum >= (amount?.from ?? -Infinity) &&
    sum <= (amount?.to ?? Infinity) &&
    (!currencyCodes?.length || currencyCodes.includes(metadata.currency)) &&
    (!invoiceTypes?.length || invoiceTypes.includes(metadata.invoiceType))
  );
}
