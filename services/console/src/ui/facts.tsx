import type { ComponentChildren, JSX } from 'preact';

/** A fact that is null, undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  const known = Object.entries(facts).filter(([, value]) => value !== null && value !== undefined && value !== false);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** An identifier, which one click selects whole. */
export function token(text: string | null): JSX.Element | null {
  return text === null ? null : <span class="token">{text}</span>;
}
