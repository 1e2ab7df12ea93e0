import type { JSX } from 'preact';
import { InvoiceButton } from '../actions/invoice-action.tsx';
import { OPERATOR } from '../api/client.ts';
import { LIVE_MS, useResource } from '../api/resource.ts';
import type { InvoiceDetail, OutcomeError } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { Badge, toneOf } from '../ui/badge.tsx';
import { Facts, token } from '../ui/facts.tsx';
import { bytes, day, dueBy, moment, timeLeft } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { Alert, Loaded } from '../ui/states.tsx';
import { Timeline } from '../ui/timeline.tsx';
import type { LineNote } from '../ui/xml-excerpt.ts';
import { XmlView } from '../ui/xml-view.tsx';
import { actionsFor } from './actions-for.ts';
import { QrCodes } from './qr-codes.tsx';

export function InvoicePage({ id }: { id: string }): JSX.Element {
  const invoice = useResource<InvoiceDetail>(`${OPERATOR}/invoices/${id}`, { everyMs: LIVE_MS });
  return <Loaded from={invoice}>{(data) => <Invoice invoice={data} />}</Loaded>;
}

function Invoice({ invoice }: { invoice: InvoiceDetail }): JSX.Element {
  const { id, status, error, history } = invoice;
  const actions = actionsFor(invoice);
  if (status === 'invalid' && invoice.offline) actions.push('send_anyway');
  const title = (
    <>
      {invoice.invoice_number ?? 'An input with no invoice number'} <Badge state={status} />
    </>
  );
  const steps = history.map(({ at, event, note, who }) => ({ at, event, note: who ? `by ${who}` : note }));
  return (
    <>
      <Heading
        title={title}
        actions={actions.map((name) => (
          <InvoiceButton key={name} action={name} filter={{ ids: [id] }} subject="this invoice" />
        ))}
      />
      {error && (
        <Alert message={error.message} tone={toneOf(status) === 'critical' ? 'critical' : 'warning'}>
          <code>{error.code}</code>
        </Alert>
      )}
      <div class="columns">
        <div class="stack">
          {invoice.size_bytes > 0 && (
            <XmlView path={`v1/invoices/${id}/xml`} name={`${id}.xml`} notes={notesOf(error)} />
          )}
          <Card title="History">
            <Timeline steps={steps} />
          </Card>
        </div>
        <div class="stack leading">
          <Card title="Facts">
            <InvoiceFacts {...invoice} />
          </Card>
          <QrCodes invoice={invoice} />
        </div>
      </div>
    </>
  );
}

/** A schema error lists each of its problems; other errors name one line, or none. */
function notesOf(error: OutcomeError | null): LineNote[] {
  const { line, problems } = (error?.details ?? {}) as { line?: number; problems?: LineNote[] };
  if (problems?.length) return problems;
  return error && typeof line === 'number' ? [{ line, message: error.message }] : [];
}

function InvoiceFacts(invoice: InvoiceDetail): JSX.Element {
  const { context, batch, deadline, accepted_at, retry_at, issue_date, same_bytes } = invoice;
  const original = invoice.error?.details?.original_ksef_number;
  const marks = [invoice.lane, invoice.urgent && 'urgent', invoice.offline && 'issued offline'].filter(Boolean);
  const twins = same_bytes.map((id) => (
    <a key={id} href={href(`invoices/${id}`)}>
      {id}{' '}
    </a>
  ));
  const sender = context !== '' && <a href={href(`sellers/${context}`)}>{context}</a>;
  const facts = {
    'KSeF number': token(invoice.ksef_number),
    Accepted: accepted_at && moment(accepted_at),
    Deadline: deadline && `${dueBy(deadline)} (${timeLeft(deadline, Date.now())})`,
    'Next try': retry_at && moment(retry_at),
    'Number taken by': typeof original === 'string' && <a href={href('invoices', { q: original })}>{original}</a>,
    Seller: invoice.seller_nip === context ? sender : invoice.seller_nip,
    'Sent as': invoice.seller_nip !== context && sender,
    Buyer: invoice.buyer_id,
    Issued: issue_date && day(issue_date),
    Form: invoice.form && [invoice.form, invoice.kind, bytes(invoice.size_bytes)].filter(Boolean).join(' · '),
    Lane: marks.length > 0 && marks.join(' · '),
    'Mode in KSeF': invoice.invoicing_mode,
    Batch: batch && <a href={href(`batches/${batch.id}`)}>{batch.session_reference ?? batch.id}</a>,
    Producer: `${invoice.account}, by ${invoice.channel}`,
    client_ref: token(invoice.client_ref),
    Id: token(invoice.id),
    'SHA-256': token(invoice.hash),
    Corrects: token(invoice.corrects_hash),
    'Same bytes as': twins.length > 0 && twins,
  };
  return <Facts facts={facts} />;
}
