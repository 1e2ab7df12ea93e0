import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { useResource } from '../api/resource.ts';
import { number } from './format.ts';
import { Card } from './layout.tsx';
import { SaveButton } from './save-button.tsx';
import { Loaded } from './states.tsx';
import { type Excerpt, excerptOf, type LineNote } from './xml-excerpt.ts';

/** An invoice's XML as text, with each note under the line that it names. */
export function XmlView({ path, name, notes = [] }: { path: string; name: string; notes?: LineNote[] }): JSX.Element {
  const xml = useResource<string>(path, { as: 'text' });
  return (
    <Card title="XML" actions={xml.data !== undefined && <SaveButton title="Save XML" path={path} name={name} />}>
      <Loaded from={xml}>{(text) => <Lines text={text} notes={notes} />}</Loaded>
    </Card>
  );
}

function Lines({ text, notes }: { text: string; notes: LineNote[] }): JSX.Element {
  const { lines, isWhole, lineCount } = useMemo(() => excerptOf(text, notes), [text, JSON.stringify(notes)]);
  const pane = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const faulty = pane.current?.querySelector<HTMLElement>('.faulty');
    if (faulty) pane.current?.scrollTo(0, faulty.offsetTop - pane.current.clientHeight / 3);
  }, [lines]);
  const drawn = useMemo(() => lines.map((line) => <Line key={line.number} {...line} />), [lines]);
  return (
    <>
      <section class="xml" ref={pane} tabindex={0} aria-label="The invoice's XML">
        {drawn}
      </section>
      {!isWhole && <p class="footnote">Only a part of its {number(lineCount)} lines is shown. Save it to read all.</p>}
    </>
  );
}

function Line({ number, text, notes }: Excerpt['lines'][number]): JSX.Element {
  return (
    <div class={notes.length > 0 ? 'line faulty' : 'line'} data-line={number}>
      <code>{text.split(/(<[^<>]*>)/).map((part, index) => (index % 2 ? <i key={index}>{part}</i> : part))}</code>
      {notes.map((note) => (
        <p key={note} role="note">
          {note}
        </p>
      ))}
    </div>
  );
}
