import type { JSX } from 'preact';
import type { InvoiceFilter, Status } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { number } from '../ui/format.ts';

interface Props {
  counts: Partial<Record<Status, number>>;
  /** Chooses the invoices that were counted. */
  filter: InvoiceFilter;
}

export function StatusCounts({ counts, filter }: Props): JSX.Element {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return (
    <ul class="counts">
      {present.map(([status, count]) => (
        <li key={status} class="row">
          <Badge state={status} /> <a href={href('invoices', { ...filter, status })}>{number(count)}</a>
        </li>
      ))}
      {present.length === 0 && <li class="muted">None</li>}
    </ul>
  );
}
