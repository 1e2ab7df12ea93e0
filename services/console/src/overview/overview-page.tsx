import type { JSX } from 'preact';
import type { Resource } from '../api/resource.ts';
import type { Overview } from '../api/shapes.ts';
import { SellerTable } from '../sellers/seller-table.tsx';
import { href } from '../shell/route.ts';
import { number, second } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { Card } from '../ui/layout.tsx';
import { Loaded } from '../ui/states.tsx';
import { Charts } from './charts.tsx';
import { Concerns } from './concerns.tsx';
import { Deadlines } from './deadlines.tsx';
import { Figures } from './figures.tsx';
import { type Verdict, verdictOf } from './verdict.ts';

const UNKNOWN: Verdict = { tone: 'notice', headline: 'It is not known whether invoices are flowing' };

export function OverviewPage({ overview, span }: { overview: Resource<Overview>; span?: string }): JSX.Element {
  return (
    <Loaded from={overview}>
      {(data) => (
        <>
          <Headline overview={data} isLive={!overview.error} />
          <div class="attention">
            <Concerns overview={data} />
            <Deadlines overview={data} />
          </div>
          <Figures overview={data} />
          <Charts span={span} />
          {data.sellers.length > 0 && (
            <Card
              title="Sellers"
              about="and what is left of their KSeF budgets for the hour"
              actions={
                <a href={href('sellers')}>
                  {data.seller_count > 1 ? `All ${number(data.seller_count)} sellers` : 'More'}
                </a>
              }
            >
              <SellerTable sellers={data.sellers} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Headline({ overview, isLive }: { overview: Overview; isLive: boolean }): JSX.Element {
  const { tone, headline } = isLive ? verdictOf(overview) : UNKNOWN;
  const { received, accepted, failed } = overview.last_15_minutes;
  return (
    <header class={`verdict ${tone}`}>
      <Icon name={tone} />
      <div>
        <h1 aria-live="polite">{headline}</h1>
        <p class="muted">
          In the last 15 minutes: {number(received)} received, {number(accepted)} accepted, {number(failed)} failed
        </p>
      </div>
      <p class={isLive ? 'freshness live' : 'freshness'}>
        {isLive ? 'Live' : 'As of'} {second(overview.at)}
      </p>
    </header>
  );
}
