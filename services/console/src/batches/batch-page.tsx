import type { JSX } from 'preact';
import { OPERATOR } from '../api/client.ts';
import { LIVE_MS, useResource } from '../api/resource.ts';
import type { Batch, BatchDetail } from '../api/shapes.ts';
import { StatusCounts } from '../invoices/status-counts.tsx';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { Facts, token } from '../ui/facts.tsx';
import { bytes, counted, number } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { SaveButton } from '../ui/save-button.tsx';
import { Alert, Loaded } from '../ui/states.tsx';
import { Timeline } from '../ui/timeline.tsx';
import { reasonOf } from './batches-page.tsx';

const MEANINGS: Record<Batch['state'], string> = {
  sealed: 'Its invoices were chosen.',
  opened: 'KSeF opened the session.',
  closing: 'KSeF was asked to close it, and from here may process it.',
  processing: 'KSeF confirmed the close.',
  settled: "Each invoice has KSeF's verdict.",
  abandoned: 'Its invoices went back to the queue.',
};

export function BatchPage({ id }: { id: string }): JSX.Element {
  const batch = useResource<BatchDetail>(`${OPERATOR}/batches/${id}`, { everyMs: LIVE_MS });
  return <Loaded from={batch}>{(data) => <Detail {...data} />}</Loaded>;
}

function Detail(batch: BatchDetail): JSX.Element {
  const { id, state, hold, failure, timeline, upo_pages: pages } = batch;
  const title = (
    <>
      {batch.lane === 'online' ? 'Session' : 'Batch'} {id} <Badge state={state} />
    </>
  );
  const upos = Array.from({ length: pages }, (_, index) => index + 1).map((page) => (
    <SaveButton
      key={page}
      title={pages > 1 ? `Save UPO, page ${page}` : 'Save UPO'}
      path={`${OPERATOR}/batches/${id}/upo?page=${page}`}
      name={`upo-${batch.session_reference}-${page}.xml`}
    />
  ));
  return (
    <>
      <Heading title={title} actions={upos} />
      {hold && <Alert message={hold.message} tone="warning" />}
      {failure && <Alert message={failure} tone="notice" />}
      <div class="columns">
        <div class="stack">
          <Card title="Timeline">
            <Timeline steps={timeline.map(({ at, state }) => ({ at, event: state, note: MEANINGS[state] }))} />
          </Card>
          <Card title="Invoices" actions={<a href={href('invoices', { batch: id })}>List them</a>}>
            <StatusCounts counts={batch.invoices} filter={{ batch: id }} />
          </Card>
        </div>
        <Card title="Facts">
          <BatchFacts {...batch} />
        </Card>
      </div>
    </>
  );
}

function BatchFacts(batch: BatchDetail): JSX.Element {
  const { context, package_bytes: size, part_count: parts } = batch;
  const facts = {
    Session: token(batch.session_reference),
    Seller: <a href={href(`sellers/${context}`)}>{context}</a>,
    Why: reasonOf(batch),
    Form: `${batch.form}${batch.offline ? ', issued offline' : ''}`,
    Invoices: number(batch.invoice_count),
    XML: batch.raw_bytes > 0 && bytes(batch.raw_bytes),
    Package: size !== null && `${bytes(size)} in ${counted(parts ?? 1, 'part')}`,
    'KSeF status': batch.ksef_status,
    UPO: batch.upo_pages > 0 ? counted(batch.upo_pages, 'page') : 'None',
  };
  return <Facts facts={facts} />;
}
