import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { InvoiceButton } from '../actions/invoice-action.tsx';
import { SellerButton } from '../actions/seller-action.tsx';
import type { Concern, Overview } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { number } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { Card } from '../ui/layout.tsx';
import { Prose, withLocalTimes } from '../ui/prose.tsx';

const SHOWN = 4;

/** An outage gives one concern for each of hundreds of sellers, which must not bury another kind. */
function oneOfEachKindFirst(concerns: Concern[]): Concern[] {
  const firsts = new Map(concerns.toReversed().map((concern) => [concern.kind, concern]));
  const chosen = new Set([...new Set([...firsts.values(), ...concerns])].slice(0, Math.max(SHOWN, firsts.size)));
  return concerns.filter((concern) => chosen.has(concern));
}

export function Concerns({ overview }: { overview: Overview }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const { concerns, needs_person } = overview;
  const few = oneOfEachKindFirst(concerns);
  const more = concerns.length > few.length && (
    <button type="button" class="link" onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? 'Show fewer' : `Show all ${number(concerns.length)}`}
    </button>
  );
  return (
    <Card title={needs_person ? 'Needs you' : 'Nothing needs you'} actions={more}>
      <ul class="concerns">
        {(showsAll ? concerns : few).map((concern, index) => (
          <ConcernRow key={`${concern.kind} ${concern.seller ?? concern.filter?.error_code ?? index}`} {...concern} />
        ))}
        {concerns.length === 0 && (
          <li class="good">
            <Icon name="good" />
            <p class="muted">No seller is held, no failure is unresolved, and no deadline is near.</p>
          </li>
        )}
      </ul>
    </Card>
  );
}

function ConcernRow({ kind, severity, title, detail, seller, filter }: Concern): JSX.Element {
  const shownTitle = withLocalTimes(title);
  return (
    <li class={`row ${severity}`}>
      <Icon name={severity} />
      <div>
        <h3>{filter ? <a href={href('invoices', filter)}>{shownTitle}</a> : shownTitle}</h3>
        <p class="muted" title={detail}>
          <Prose text={detail} />
        </p>
      </div>
      {(kind === 'paused' || kind === 'seller_held') && <SellerButton action="resume" seller={seller} />}
      {kind === 'unresolved' && filter?.status?.[0] === 'rejected' && <InvoiceButton action="replay" filter={filter} />}
    </li>
  );
}
