import type { JSX } from 'preact';
import { SellerButton } from '../actions/seller-action.tsx';
import type { Seller } from '../api/shapes.ts';
import { waitingIn } from '../overview/verdict.ts';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { number } from '../ui/format.ts';
import { type Column, Table } from '../ui/table.tsx';
import { Gauge } from './gauge.tsx';

export const BUDGET_TITLES: Record<string, string> = {
  batchSession: 'Batches',
  invoiceSend: 'Urgent sends',
  sessionMisc: 'Session reads',
  invoiceStatus: 'Invoice reads',
  sessionInvoiceList: 'Invoice lists',
  invoiceDownload: 'Downloads',
};

function budgetColumn(group: string, kind?: 'extra'): Column<Seller> {
  const title = BUDGET_TITLES[group] ?? group;
  return { title, kind, cell: ({ budgets }) => <Gauge title={title} budget={budgets[group]} /> };
}

export function SellerButtons({ context, hold, paused }: Seller): JSX.Element {
  return (
    <div class="buttons">
      {hold ? <SellerButton action="resume" seller={context} /> : <SellerButton action="send_now" seller={context} />}
      {!paused && <SellerButton action="pause" seller={context} />}
    </div>
  );
}

const COLUMNS: Column<Seller>[] = [
  { title: 'Seller', cell: ({ context }) => <a href={href(`sellers/${context}`)}>{context}</a> },
  { title: 'State', cell: (seller) => <Badge state={seller.state} /> },
  { title: 'Waiting', kind: 'number', cell: (seller) => number(waitingIn(seller)) },
  { title: 'Accepted', kind: 'number', cell: ({ invoices }) => number(invoices.accepted) },
  budgetColumn('batchSession'),
  budgetColumn('invoiceSend'),
  budgetColumn('sessionMisc', 'extra'),
  { title: 'Actions', kind: 'actions', cell: (seller) => <SellerButtons {...seller} /> },
];

export function SellerTable({ sellers }: { sellers: Seller[] }): JSX.Element {
  return <Table columns={COLUMNS} rows={sellers} keyOf={(seller) => seller.context} />;
}
