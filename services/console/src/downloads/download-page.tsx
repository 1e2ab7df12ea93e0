import type { JSX } from 'preact';
import { useResource } from '../api/resource.ts';
import type { Download } from '../api/shapes.ts';
import { Facts, token } from '../ui/facts.tsx';
import { day, moment, money } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { XmlView } from '../ui/xml-view.tsx';

export function DownloadPage({ ksefNumber }: { ksefNumber: string }): JSX.Element {
  return <Loaded from={useResource<Download>(`v1/downloads/${ksefNumber}`)}>{(data) => <Detail {...data} />}</Loaded>;
}

function Detail(download: Download): JSX.Element {
  const { ksef_number, currency, roles, context } = download;
  const party = (name: string | null, id: string | null) => [name, id].filter(Boolean).join(' · ') || null;
  const facts = {
    'KSeF number': token(ksef_number),
    Seller: party(download.seller_name, download.seller_nip),
    Buyer: party(download.buyer_name, download.buyer_id),
    Net: money(download.net_amount, currency),
    VAT: money(download.vat_amount, 'PLN'),
    Gross: money(download.gross_amount, currency),
    Issued: day(download.issue_date),
    Received: moment(download.received_at),
    Form: `${download.form} · ${download.kind}`,
    'Mode in KSeF': download.invoicing_mode,
    'Self-billed': download.self_billed && 'Yes',
    Attachment: download.has_attachment && 'Yes',
    'SHA-256': token(download.hash),
  };
  return (
    <>
      <Heading
        title={download.invoice_number}
        about={`Downloaded for ${context} as ${roles.join(' and ').replaceAll('_', ' ')}.`}
      />
      <div class="columns">
        {download.has_xml ? (
          <XmlView path={`v1/downloads/${ksef_number}/xml`} name={`${ksef_number}.xml`} />
        ) : (
          <Empty icon="clock" title="No XML yet" text="KSeF lists this invoice. The next `sync` asks for it again." />
        )}
        <div class="leading">
          <Card title="Facts">
            <Facts facts={facts} />
          </Card>
        </div>
      </div>
    </>
  );
}
