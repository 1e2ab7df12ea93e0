import type { JSX, TargetedEvent } from 'preact';
import { refresh } from '../api/resource.ts';
import { go, href } from '../shell/route.ts';
import { words } from './format.ts';

export interface Field {
  name: string;
  title: string;
  hint?: string;
  type?: 'date';
  choices?: readonly string[];
}

interface Props {
  path: string;
  query: Record<string, string>;
  fields: Field[];
}

/** The address holds the search. What it has beyond the fields is shown too, so that no filter is hidden. */
export function Filters({ path, query: { cursor, ...query }, fields }: Props): JSX.Element {
  const others = Object.entries(query).filter(([name]) => !fields.some((field) => field.name === name));
  function search(event: TargetedEvent<HTMLFormElement>): void {
    event.preventDefault();
    const typed = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
    const wanted = { ...query, ...Object.fromEntries(typed) };
    if (href(path, wanted) === location.hash) refresh();
    else go(path, wanted);
  }
  return (
    <form class="filters" onSubmit={search}>
      {fields.map((field) => (
        <Control key={field.name} field={field} value={query[field.name] ?? ''} />
      ))}
      <div class="buttons">
        <button type="submit">Search</button>
        {Object.keys(query).length > 0 && <a href={href(path)}>Clear</a>}
      </div>
      {others.length > 0 && (
        <div class="buttons chips">
          {others.map(([name, value]) => (
            <a key={name} href={href(path, { ...query, [name]: undefined })} title="Remove this filter">
              {value === 'true' ? words(name) : `${words(name)}: ${value}`} ×
            </a>
          ))}
        </div>
      )}
    </form>
  );
}

function Control({ field: { name, title, hint, type, choices }, value }: { field: Field; value: string }): JSX.Element {
  if (!choices) {
    return (
      <label class={type}>
        {title}
        <input
          key={value}
          name={name}
          {...(type ? { type } : { type: 'text' as const })}
          placeholder={hint}
          defaultValue={value}
        />
      </label>
    );
  }
  return (
    <label class="choice">
      {title}
      <select name={name} value={value} onChange={(event) => event.currentTarget.form?.requestSubmit()}>
        {[...new Set(['', ...choices, value])].map((choice) => (
          <option key={choice} value={choice}>
            {choice ? words(choice) : 'Any'}
          </option>
        ))}
      </select>
    </label>
  );
}
