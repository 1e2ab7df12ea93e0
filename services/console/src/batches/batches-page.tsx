import type { JSX } from 'preact';
import { OPERATOR, withQuery } from '../api/client.ts';
import { useResource } from '../api/resource.ts';
import type { Batch } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { type Field, Filters } from '../ui/filters.tsx';
import { bytes, duration, number, second, shortDay } from '../ui/format.ts';
import { Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Pager, Table } from '../ui/table.tsx';

const STATES: Batch['state'][] = ['sealed', 'opened', 'closing', 'processing', 'settled', 'abandoned'];

const FIELDS: Field[] = [
  { name: 'seller', title: 'Seller', hint: 'NIP' },
  { name: 'state', title: 'State', choices: STATES },
];

const SEAL_REASONS: Record<string, string> = {
  full: 'It was full',
  window: 'The batch window ended',
  requested: 'It was sent on request',
  urgent: 'An urgent invoice was waiting',
  midnight: 'Midnight was near',
  retry: 'It is a piece of a failed batch',
};

export function reasonOf({ lane, seal_reason: reason }: Batch): string | null {
  return lane === 'online' ? 'An online session for urgent invoices' : (SEAL_REASONS[reason ?? ''] ?? reason);
}

function tookOf({ timeline, state }: Batch): string {
  const times = timeline.map(({ at }) => Date.parse(at));
  return state === 'settled' || state === 'abandoned' ? duration(Math.max(...times) - Math.min(...times)) : '–';
}

const COLUMNS: Column<Batch>[] = [
  { title: 'Batch', cell: (batch) => <a href={href(`batches/${batch.id}`)}>{batch.id}</a> },
  { title: 'State', cell: ({ state, hold }) => <Badge state={hold ? 'held' : state} /> },
  { title: 'Seller', cell: ({ context }) => context },
  { title: 'Invoices', kind: 'number', cell: ({ invoice_count }) => number(invoice_count) },
  { title: 'Package', kind: 'number', cell: ({ package_bytes: size }) => (size === null ? '–' : bytes(size)) },
  { title: 'Took', kind: 'number', cell: tookOf },
  {
    title: 'Why',
    kind: 'wide',
    cell: (batch) => <span class="muted">{batch.hold?.message ?? batch.failure ?? reasonOf(batch)}</span>,
  },
  { title: 'Begun', cell: ({ timeline: [first] }) => first && `${shortDay(first.at)}, ${second(first.at)}` },
];

export function BatchesPage({ query }: { query: Record<string, string> }): JSX.Element {
  const found = useResource<{ batches: Batch[]; next: string | null }>(withQuery(`${OPERATOR}/batches`, query));
  const text = 'A batch is sealed when it is full, when its window ends, or on "Send now".';
  return (
    <>
      <Heading title="Batches" about="The KSeF sessions of both lanes, the newest first." />
      <Filters path="batches" query={query} fields={FIELDS} />
      <Loaded from={found}>
        {({ batches, next }) => (
          <>
            {batches.length === 0 ? (
              <Empty icon="layers" title="No batches found" text={text} />
            ) : (
              <Table columns={COLUMNS} rows={batches} keyOf={(batch) => batch.id} />
            )}
            <Pager path="batches" query={query} next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
