import type { JSX } from 'preact';
import { SellerButton } from '../actions/seller-action.tsx';
import { OPERATOR } from '../api/client.ts';
import { type Resource, useResource } from '../api/resource.ts';
import type { Seller } from '../api/shapes.ts';
import { type Field, Filters } from '../ui/filters.tsx';
import { counted, number } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Pager } from '../ui/table.tsx';
import { SellerTable } from './seller-table.tsx';

const PAGE_SIZE = 50;
const STATES: Seller['state'][] = ['active', 'paused', 'stopped', 'no_answer'];

const FIELDS: Field[] = [
  { name: 'q', title: 'Seller', hint: 'Any part of a NIP' },
  { name: 'state', title: 'State', choices: STATES },
];

export function useSellers(): Resource<{ sellers: Seller[] }> {
  return useResource(`${OPERATOR}/sellers`, { everyMs: 5000 });
}

export function SellersPage({ query }: { query: Record<string, string> }): JSX.Element {
  const actions = (['send_now', 'pause', 'resume'] as const).map((name) => <SellerButton key={name} action={name} />);
  return (
    <>
      <Heading
        title="Sellers"
        about="Each has its own credentials, and its own KSeF budgets for the hour."
        actions={actions}
      />
      <Filters path="sellers" query={query} fields={FIELDS} />
      <Loaded from={useSellers()}>{({ sellers }) => <Found sellers={sellers} query={query} />}</Loaded>
    </>
  );
}

function Found({ sellers, query }: { sellers: Seller[]; query: Record<string, string> }): JSX.Element {
  if (sellers.length === 0) {
    return <Empty icon="building" title="No sellers yet" text="Set `KSEF_NIP`, or list them in the settings file." />;
  }
  const bare = (text: string): string => text.replace(/^PL|[\s-]/gi, '');
  const matching = sellers.filter(
    (seller) => bare(seller.context).includes(bare(query.q ?? '')) && (!query.state || seller.state === query.state),
  );
  const from = Number(query.cursor) || 0;
  const shown = matching.slice(from, from + PAGE_SIZE);
  if (shown.length === 0) return <Empty icon="search" title="No seller matches" text="Clear the filters to see all." />;
  const to = from + shown.length;
  const range = matching.length > PAGE_SIZE && `${number(from + 1)} to ${number(to)}, those in trouble first`;
  return (
    <>
      <Card title={counted(matching.length, 'seller')} about={range}>
        <SellerTable sellers={shown} />
      </Card>
      <Pager path="sellers" query={query} next={to < matching.length ? String(to) : null} />
    </>
  );
}
