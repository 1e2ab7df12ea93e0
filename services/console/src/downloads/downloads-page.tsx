import type { JSX } from 'preact';
import { withQuery } from '../api/client.ts';
import { useResource } from '../api/resource.ts';
import type { Download } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { type Field, Filters } from '../ui/filters.tsx';
import { day, minute, money, shortDay, words } from '../ui/format.ts';
import { Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Pager, Table } from '../ui/table.tsx';

const ROLES: Download['roles'] = ['buyer', 'seller', 'third_party', 'authorized'];

const FIELDS: Field[] = [
  { name: 'number', title: 'Number', hint: 'Invoice or KSeF number' },
  { name: 'party', title: 'Seller or buyer', hint: 'NIP or name' },
  { name: 'role', title: 'Our role', choices: ROLES },
  { name: 'received_from', title: 'Received from', type: 'date' },
  { name: 'received_to', title: 'Received to', type: 'date' },
];

const COLUMNS: Column<Download>[] = [
  { title: 'Invoice', cell: (row) => <a href={href(`downloads/${row.ksef_number}`)}>{row.invoice_number}</a> },
  { title: 'Our role', cell: ({ roles }) => roles.map(words).join(', ') },
  { title: 'Seller', kind: 'wide', cell: (row) => row.seller_name ?? row.seller_nip },
  { title: 'Buyer', kind: 'extra', cell: (row) => row.buyer_id ?? '–' },
  { title: 'Gross', kind: 'number', cell: (row) => money(row.gross_amount, row.currency) },
  { title: 'Issued', kind: 'extra', cell: (row) => day(row.issue_date) },
  { title: 'Received', cell: ({ received_at }) => `${shortDay(received_at)}, ${minute(received_at)}` },
];

export function DownloadsPage({ query }: { query: Record<string, string> }): JSX.Element {
  const found = useResource<{ downloads: Download[]; next_cursor: string | null }>(
    withQuery('v1/downloads', { limit: 50, ...query }),
  );
  return (
    <>
      <Heading title="Downloads" about="Invoices copied from KSeF, the latest first. A search here never calls KSeF." />
      <Filters path="downloads" query={query} fields={FIELDS} />
      <Loaded from={found}>
        {({ downloads, next_cursor: next }) => (
          <>
            {downloads.length === 0 ? (
              <Nothing isFiltered={Object.keys(query).length > 0} goesOn={next !== null} />
            ) : (
              <Table columns={COLUMNS} rows={downloads} keyOf={(row) => `${row.context} ${row.ksef_number}`} />
            )}
            <Pager path="downloads" query={query} next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Nothing({ isFiltered, goesOn }: { isFiltered: boolean; goesOn: boolean }): JSX.Element {
  if (goesOn) return <Empty icon="search" title="No match so far" text="The next page searches older downloads." />;
  if (isFiltered) return <Empty icon="search" title="No download matches" text="A number must be given in full." />;
  return <Empty icon="download" title="Nothing is downloaded yet" text="Run `sync`, or set `KSEF_SYNC_EVERY`." />;
}
