import type { JSX } from 'preact';
import { InvoiceButton } from '../actions/invoice-action.tsx';
import { SellerButton } from '../actions/seller-action.tsx';
import type { Resource } from '../api/resource.ts';
import type { Overview, ProblemGroup } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { Badge } from '../ui/badge.tsx';
import { counted, number } from '../ui/format.ts';
import { Card, Heading } from '../ui/layout.tsx';
import { Prose } from '../ui/prose.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

const SELLERS_SHOWN = 4;

export function ProblemsPage({ overview }: { overview: Resource<Overview> }): JSX.Element {
  return (
    <>
      <Heading title="Problems" about="Held and failed invoices by cause. Each is still owed to KSeF." />
      <Loaded from={overview}>
        {({ problems }) => (
          <>
            {problems.length === 0 && (
              <Empty icon="good" title="No problems" text="Nothing is held, and no failure is unresolved." />
            )}
            <Groups title="Need a person" groups={problems.filter((group) => group.needs_person)} />
            <Groups title="Should pass by themselves" groups={problems.filter((group) => !group.needs_person)} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Groups({ title, groups }: { title: string; groups: ProblemGroup[] }): JSX.Element | null {
  if (groups.length === 0) return null;
  return (
    <Card title={title}>
      <ul class="problems">
        {groups.map((group) => (
          <Group key={`${group.status} ${group.code}`} {...group} />
        ))}
      </ul>
    </Card>
  );
}

function Group(group: ProblemGroup): JSX.Element {
  const { status, code, message, count, sellers, filter } = group;
  return (
    <li class="row">
      <div>
        <h3>
          <a href={href('invoices', filter)}>{counted(count, 'invoice')}</a> <Badge state={status} />{' '}
          <code>{code}</code>
        </h3>
        <p>
          {count > 1 && <span class="muted">For example: </span>}
          <Prose text={message} />
        </p>
        <p class="buttons chips">
          {sellers.slice(0, SELLERS_SHOWN).map(({ context, count }) =>
            context === '' ? (
              <span key={context}>No seller · {number(count)}</span>
            ) : (
              <a key={context} href={href('invoices', { ...filter, seller: context })}>
                {context} · {number(count)}
              </a>
            ),
          )}
          {sellers.length > SELLERS_SHOWN && <span>{counted(sellers.length - SELLERS_SHOWN, 'more seller')}</span>}
        </p>
      </div>
      <Remedies {...group} />
    </li>
  );
}

/** "Resume all" would also end pauses that have nothing to do with this group, so several sellers get a link. */
function Remedies({ actions, filter, sellers, code }: ProblemGroup): JSX.Element {
  const resume =
    sellers.length === 1 ? (
      <SellerButton action="resume" seller={sellers[0]?.context} />
    ) : (
      <a class="button" href={href('sellers', { state: code === 'paused' ? 'paused' : 'stopped' })}>
        Show the sellers
      </a>
    );
  return (
    <div class="buttons">
      {actions.map((action) =>
        action === 'resume' ? resume : <InvoiceButton key={action} action={action} filter={filter} />,
      )}
    </div>
  );
}
