import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Overview } from '../api/shapes.ts';
import { compact, total } from '../ui/format.ts';
import { Icon } from '../ui/icon.tsx';
import { href } from './route.ts';
import { SECTIONS } from './sections.ts';

export function Menu({ page, overview }: { page: string; overview: Overview | undefined }): JSX.Element {
  const problems = total(overview?.problems.filter((group) => group.needs_person).map((group) => group.count) ?? []);
  const links = useRef<HTMLElement>(null);
  useEffect(() => {
    links.current?.querySelector('[aria-current=page]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [page]);
  return (
    <aside class="menu">
      <a class="brand" href={href('')}>
        <img src="icon.svg" alt="" width="26" height="26" />
        ksef-pipeline
      </a>
      <nav aria-label="Sections" ref={links}>
        {SECTIONS.map((section) => (
          <a key={section.page} href={href(section.page)} aria-current={section.page === page ? 'page' : undefined}>
            <Icon name={section.icon} />
            {section.title}
            {section.page === 'problems' && problems > 0 && <span class="tally">{compact(problems)}</span>}
          </a>
        ))}
      </nav>
      {overview && (
        <p class="whoami">
          Signed in as <strong>{overview.operator}</strong>
          <br />
          Times are Warsaw's
        </p>
      )}
    </aside>
  );
}
