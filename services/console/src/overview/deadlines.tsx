import type { JSX } from 'preact';
import type { Overview } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { counted, dueBy, shortDay, timeLeft } from '../ui/format.ts';
import { Card } from '../ui/layout.tsx';

const SHOWN = 4;

export function Deadlines({ overview: { at, deadlines } }: { overview: Overview }): JSX.Element {
  const toneOf = (issued: string): string => {
    if (issued <= (deadlines.overdue_through ?? '')) return 'critical';
    return issued <= (deadlines.at_risk_through ?? '') ? 'warning' : 'calm';
  };
  const all = deadlines.days.length > 0 && <a href={href('invoices', { owed: true, order: 'oldest' })}>All owed</a>;
  return (
    <Card title="Legal deadlines" actions={all}>
      <ul class="deadlines">
        {deadlines.days.slice(0, SHOWN).map(({ issue_date, deadline, count }) => (
          <li key={issue_date} class={`row ${toneOf(issue_date)}`}>
            <a href={href('invoices', { owed: true, issued_from: issue_date, issued_to: issue_date })}>
              {counted(count, 'invoice')}
            </a>
            <strong>{timeLeft(deadline, Date.parse(at))}</strong>
            <span class="muted">issued {shortDay(issue_date)}</span>
            <span class="muted">due {dueBy(deadline)}</span>
          </li>
        ))}
        {deadlines.days.length === 0 && <li class="muted">No deadline is running.</li>}
      </ul>
    </Card>
  );
}
