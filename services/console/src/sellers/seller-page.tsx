import type { JSX } from 'preact';
import type { Seller } from '../api/shapes.ts';
import { StatusCounts } from '../invoices/status-counts.tsx';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { moment } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { Alert, Empty, Loaded } from '../ui/states.tsx';
import { Gauge } from './gauge.tsx';
import { BUDGET_TITLES, SellerButtons } from './seller-table.tsx';
import { useSellers } from './sellers-page.tsx';

export function SellerPage({ context }: { context: string }): JSX.Element {
  return (
    <Loaded from={useSellers()}>
      {({ sellers }) => {
        const seller = sellers.find((one) => one.context === context);
        return seller ? <Detail {...seller} /> : <Empty icon="search" title="No such seller" text="Check the NIP." />;
      }}
    </Loaded>
  );
}

function Detail(seller: Seller): JSX.Element {
  const { context, hold, outage_since, invoices, budgets } = seller;
  const gauges = Object.entries(budgets).map(([group, budget]) => {
    const title = BUDGET_TITLES[group] ?? group;
    return [title, <Gauge key={group} title={title} budget={budget} />];
  });
  const title = (
    <>
      Seller {context} <Badge state={seller.state} />
    </>
  );
  return (
    <>
      <Heading title={title} actions={<SellerButtons {...seller} />} />
      {hold && <Alert message={hold.message} tone={hold.code === 'paused' ? 'warning' : 'critical'} />}
      {outage_since && <Alert message={`KSeF has not answered since ${moment(outage_since)}.`} />}
      <div class="columns">
        <Card title="KSeF budgets" about="calls left this hour">
          <Facts facts={Object.fromEntries(gauges)} />
        </Card>
        <Card title="Invoices" actions={<a href={href('batches', { seller: context })}>Its batches</a>}>
          <StatusCounts counts={invoices} filter={{ seller: context }} />
        </Card>
      </div>
    </>
  );
}
