import type { ComponentChildren, JSX } from 'preact';
import type { Query } from '../api/client.ts';
import { href } from '../shell/route.ts';

export interface Column<T> {
  title: string;
  cell(row: T): ComponentChildren;
  /** `wide` takes the room that is left, and a whole line on a phone; `extra` is left out of narrow windows. */
  kind?: 'number' | 'wide' | 'extra' | 'actions';
}

interface Props<T> {
  columns: Column<T>[];
  rows: T[];
  keyOf(row: T): string;
}

/** On a phone each row becomes a card, and its cells show their titles. */
export function Table<T>({ columns, rows, keyOf }: Props<T>): JSX.Element {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} scope="col" class={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} class="row">
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The cursor is part of the address, so the browser's Back is the page before. */
export function Pager({ path, query, next }: { path: string; query: Query; next: string | null }): JSX.Element | null {
  if (!query.cursor && !next) return null;
  return (
    <nav class="buttons pager" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={href(path, { ...query, cursor: undefined })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={href(path, { ...query, cursor: next })}>
          Next page
        </a>
      )}
    </nav>
  );
}
