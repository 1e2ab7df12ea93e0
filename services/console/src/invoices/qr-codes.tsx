import type { JSX } from 'preact';
import { useResource } from '../api/resource.ts';
import type { InvoiceDetail } from '../api/shapes.ts';
import { Card } from '../ui/layout.tsx';
import { SaveButton } from '../ui/save-button.tsx';
import { Loaded } from '../ui/states.tsx';

export function QrCodes({ invoice }: { invoice: InvoiceDetail }): JSX.Element | null {
  const { id, status, verification_url, certificate_url } = invoice;
  const mayBePrinted = status === 'accepted' || invoice.offline || certificate_url !== null;
  if (!verification_url || !mayBePrinted) return null;
  return (
    <Card title={certificate_url ? 'QR codes' : 'QR code'}>
      {/* The label under code I changes with the status. */}
      <div class="qr-codes" key={status}>
        <QrCode id={id} code={1} title="Code I verifies the invoice" />
        {certificate_url && <QrCode id={id} code={2} title="Code II verifies the issuer" />}
      </div>
    </Card>
  );
}

function QrCode({ id, code, title }: { id: string; code: 1 | 2; title: string }): JSX.Element {
  const path = `v1/invoices/${id}/qr?code=${code}&format=svg`;
  return (
    <Loaded from={useResource<string>(path, { as: 'text' })}>
      {(svg) => (
        <figure>
          <img src={`data:image/svg+xml,${encodeURIComponent(svg)}`} alt={title} />
          <figcaption>
            <p class="muted">{title}</p>
            <SaveButton title="Save SVG" path={path} name={`${id}-qr-${code}.svg`} />
          </figcaption>
        </figure>
      )}
    </Loaded>
  );
}
