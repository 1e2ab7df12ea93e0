import type { ComponentChildren, JSX } from 'preact';

interface Props {
  title: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Heading({ title, about, actions }: Props): JSX.Element {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="buttons">{actions}</div>
    </header>
  );
}

export function Card({ title, about, actions, children }: Props & { children: ComponentChildren }): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>
          {title} {about && <span class="muted">{about}</span>}
        </h2>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
