import type { JSX } from 'preact';
import { OPERATOR, withQuery } from '../api/client.ts';
import { useResource } from '../api/resource.ts';
import type { RecordedAction } from '../api/shapes.ts';
import { moment, words } from '../ui/format.ts';
import { Heading } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Pager, Table } from '../ui/table.tsx';

/** Each action records fields of its own, so they are shown by name. */
function spelled(value: unknown): string {
  if (Array.isArray(value)) return value.map(spelled).join(', ');
  if (value === null) return 'all';
  if (typeof value !== 'object') return String(value);
  const fields = Object.entries(value).map(([name, inner]) => {
    const label = name.replaceAll('_', ' ');
    if (inner === true) return label;
    const isGroup = typeof inner === 'object' && inner !== null && !Array.isArray(inner);
    return isGroup ? `${label} (${spelled(inner) || 'none'})` : `${label}: ${spelled(inner)}`;
  });
  return fields.join(' · ');
}

const COLUMNS: Column<RecordedAction>[] = [
  { title: 'Action', cell: ({ action }) => <strong>{words(action)}</strong> },
  { title: 'Who', cell: ({ who }) => who },
  {
    title: 'Chosen by',
    kind: 'wide',
    cell: ({ selection }) => <span title={spelled(selection)}>{spelled(selection)}</span>,
  },
  { title: 'Result', cell: ({ result }) => spelled(result) },
  { title: 'When', cell: ({ at }) => moment(at) },
];

export function ActivityPage({ query }: { query: Record<string, string> }): JSX.Element {
  const log = useResource<{ actions: RecordedAction[]; next: string | null }>(withQuery(`${OPERATOR}/actions`, query));
  return (
    <>
      <Heading title="Activity" about="What operators have done here, through the API and with commands." />
      <Loaded from={log}>
        {({ actions, next }) => (
          <>
            {actions.length === 0 ? (
              <Empty
                icon="clock"
                title="Nothing has been done yet"
                text="Each replay, pause or cancellation is recorded."
              />
            ) : (
              <Table columns={COLUMNS} rows={actions} keyOf={(action) => action.id} />
            )}
            <Pager path="activity" query={query} next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
