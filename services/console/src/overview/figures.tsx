import type { JSX } from 'preact';
import type { Overview } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { duration, minute, number, shortDay } from '../ui/format.ts';
import { waitingIn } from './verdict.ts';

interface FigureProps {
  title: string;
  value: string;
  note: string;
  link?: string | undefined;
}

export function Figures({ overview }: { overview: Overview }): JSX.Element {
  const { invoices, unresolved, oldest_waiting: oldest, at } = overview;
  return (
    <dl class="card figures">
      <Figure
        title="Waiting"
        value={number(waitingIn(overview))}
        note={`${number(invoices.sending)} sending, ${number(invoices.held)} held`}
        link={href('invoices', { status: ['queued', 'sending', 'held'] })}
      />
      <Figure
        title="Longest wait"
        value={oldest ? duration(Date.parse(at) - Date.parse(oldest.received_at)) : '–'}
        note={oldest ? `since ${shortDay(oldest.received_at)}, ${minute(oldest.received_at)}` : 'nothing is waiting'}
        link={oldest ? href(`invoices/${oldest.id}`) : undefined}
      />
      <Figure title="Backlog clears in" {...clearing(overview)} />
      <Figure title="Failed" value={number(unresolved)} note="still owed to KSeF" link={href('problems')} />
      <Figure
        title="Accepted"
        value={number(invoices.accepted)}
        note="in all"
        link={href('invoices', { status: 'accepted' })}
      />
    </dl>
  );
}

function clearing({ seconds_to_clear: seconds, invoices }: Overview): Pick<FigureProps, 'value' | 'note'> {
  if (seconds === null) return { value: 'Unknown', note: 'none accepted lately' };
  if (seconds === 0) return { value: '–', note: invoices.held > 0 ? 'all that waits is held' : 'it is clear' };
  return { value: duration(seconds * 1000), note: invoices.held > 0 ? 'but for what is held' : 'at the present pace' };
}

function Figure({ title, value, note, link }: FigureProps): JSX.Element {
  return (
    <div>
      <dt>{title}</dt>
      <dd>
        <strong>{link ? <a href={link}>{value}</a> : value}</strong>
        <span class="muted">{note}</span>
      </dd>
    </div>
  );
}
