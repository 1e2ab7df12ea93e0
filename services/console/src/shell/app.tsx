import type { JSX } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { Confirmation } from '../actions/confirmation.tsx';
import { ActivityPage } from '../activity/activity-page.tsx';
import { OPERATOR } from '../api/client.ts';
import { LIVE_MS, type Resource, useResource } from '../api/resource.ts';
import { session } from '../api/session.ts';
import type { Overview } from '../api/shapes.ts';
import { BatchPage } from '../batches/batch-page.tsx';
import { BatchesPage } from '../batches/batches-page.tsx';
import { DownloadPage } from '../downloads/download-page.tsx';
import { DownloadsPage } from '../downloads/downloads-page.tsx';
import { InvoicePage } from '../invoices/invoice-page.tsx';
import { InvoicesPage } from '../invoices/invoices-page.tsx';
import { OverviewPage } from '../overview/overview-page.tsx';
import { ProblemsPage } from '../problems/problems-page.tsx';
import { SellerPage } from '../sellers/seller-page.tsx';
import { SellersPage } from '../sellers/sellers-page.tsx';
import { Alert, Empty } from '../ui/states.tsx';
import { Toast } from '../ui/toast.tsx';
import { Menu } from './menu.tsx';
import { type Route, route } from './route.ts';
import { SECTIONS } from './sections.ts';
import { Shortcuts } from './shortcuts.tsx';
import { SignIn } from './sign-in.tsx';
import { TopBar } from './top-bar.tsx';

export function App(): JSX.Element {
  const { key, refusal } = session.use();
  return key ? <Console key={key} /> : <SignIn refusal={refusal} />;
}

function Console(): JSX.Element {
  const overview = useResource<Overview>(`${OPERATOR}/overview`, { everyMs: LIVE_MS });
  const here = route.use();
  const main = useRef<HTMLElement>(null);
  const section = SECTIONS.find(({ page }) => page === here.page)?.title ?? 'Not found';
  const mark = overview.error || overview.data?.needs_person ? '● ' : '';
  useEffect(() => {
    document.title = `${mark}${section} · ksef-pipeline`;
  }, [mark, section]);
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [here.page, here.id, here.query.cursor]);
  return (
    <div class="console">
      <Menu page={here.page} overview={overview.data} />
      <TopBar environment={overview.data?.environment} />
      <main ref={main} tabindex={-1}>
        <Page key={`${here.page}/${here.id}`} here={here} overview={overview} />
      </main>
      <Confirmation />
      <Shortcuts />
      <Toast />
    </div>
  );
}

function Page({ here: { page, id, query }, overview }: { here: Route; overview: Resource<Overview> }): JSX.Element {
  const [crash] = useErrorBoundary();
  if (crash)
    return <Alert message={`This page could not be drawn: ${crash}. Reload it if the service was upgraded.`} />;
  if (page === '') return <OverviewPage overview={overview} span={query.span} />;
  if (page === 'problems') return <ProblemsPage overview={overview} />;
  if (page === 'invoices') return id ? <InvoicePage id={id} /> : <InvoicesPage query={query} />;
  if (page === 'batches') return id ? <BatchPage id={id} /> : <BatchesPage query={query} />;
  if (page === 'sellers') return id ? <SellerPage context={id} /> : <SellersPage query={query} />;
  if (page === 'downloads') return id ? <DownloadPage ksefNumber={id} /> : <DownloadsPage query={query} />;
  if (page === 'activity') return <ActivityPage query={query} />;
  return <Empty icon="search" title="There is no such page" text="Choose one from the menu." />;
}
