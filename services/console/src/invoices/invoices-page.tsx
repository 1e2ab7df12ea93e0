import type { JSX } from 'preact';
import { InvoiceButton } from '../actions/invoice-action.tsx';
import { OPERATOR, withQuery } from '../api/client.ts';
import { useResource } from '../api/resource.ts';
import type { InvoicePage, ListedInvoice, Status } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { type Field, Filters } from '../ui/filters.tsx';
import { dueBy, second, shortDay } from '../ui/format.ts';
import { Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Pager, Table } from '../ui/table.tsx';
import { actionsFor } from './actions-for.ts';

const STATUSES: Status[] = ['queued', 'sending', 'held', 'accepted', 'invalid', 'rejected', 'conflict', 'cancelled'];

const FIELDS: Field[] = [
  { name: 'q', title: 'Id or number', hint: 'Invoice or KSeF number, client_ref or id' },
  { name: 'status', title: 'Status', choices: STATUSES },
  { name: 'seller', title: 'Seller', hint: 'NIP' },
  { name: 'issued_from', title: 'Issued from', type: 'date' },
  { name: 'issued_to', title: 'Issued to', type: 'date' },
];

const COLUMNS: Column<ListedInvoice>[] = [
  { title: 'Invoice', cell: (row) => <a href={href(`invoices/${row.id}`)}>{row.invoice_number ?? `Id ${row.id}`}</a> },
  { title: 'Status', cell: ({ status }) => <Badge state={status} /> },
  { title: 'Seller', cell: ({ context }) => context || '–' },
  { title: 'KSeF number or cause', kind: 'wide', cell: resultOf },
  {
    title: 'Deadline',
    kind: 'extra',
    cell: ({ deadline }) => deadline && dueBy(deadline),
  },
  { title: 'Received', cell: ({ received_at }) => `${shortDay(received_at)}, ${second(received_at)}` },
];

function resultOf({ ksef_number, error, lane, status }: ListedInvoice): JSX.Element {
  if (ksef_number) return <span class="token">{ksef_number}</span>;
  const place = status === 'sending' ? `On its way in the ${lane} lane` : `Waiting in the ${lane} lane`;
  return (
    <span class="muted" title={error?.message}>
      {error?.message ?? place}
    </span>
  );
}

export function InvoicesPage({ query }: { query: Record<string, string> }): JSX.Element {
  const found = useResource<InvoicePage>(withQuery(`${OPERATOR}/invoices`, query));
  const { cursor, order, limit, ...filter } = query;
  const isFiltered = Object.keys(filter).length > 0;
  const actions = new Set(isFiltered ? found.data?.invoices.flatMap(actionsFor) : []);
  const buttons = [...actions].map((action) => (
    <InvoiceButton key={action} action={action} filter={filter} subject="every match of this search" />
  ));
  const nothing = isFiltered ? (
    <Empty icon="search" title="No invoice matches" text="An id or number must be given in full, as it was written." />
  ) : (
    <Empty icon="document" title="No invoices yet" text="They appear here as Kafka, the API or `submit` brings them." />
  );
  return (
    <>
      <Heading
        title="Invoices"
        about={`Everything that was given to the pipeline, the ${order === 'oldest' ? 'oldest' : 'newest'} first.`}
        actions={
          buttons.length > 0 && [
            <span key="all" class="muted">
              For all matches
            </span>,
            ...buttons,
          ]
        }
      />
      <Filters path="invoices" query={query} fields={FIELDS} />
      <Loaded from={found}>
        {({ invoices, next }) => (
          <>
            {invoices.length === 0 ? nothing : <Table columns={COLUMNS} rows={invoices} keyOf={(row) => row.id} />}
            <Pager path="invoices" query={query} next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
