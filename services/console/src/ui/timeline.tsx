import type { ComponentChildren, JSX } from 'preact';
import { toneOf } from './badge.tsx';
import { duration, moment, words } from './format.ts';

interface Step {
  at: string;
  event: string;
  note?: ComponentChildren;
}

export function Timeline({ steps }: { steps: Step[] }): JSX.Element {
  return (
    <ol class="timeline">
      {steps.map(({ at, event, note }, index) => {
        const before = steps[index - 1];
        return (
          <li key={index} class={toneOf(event)}>
            <strong>{words(event)}</strong>
            <time dateTime={at}>
              {before && <span>+{duration(Date.parse(at) - Date.parse(before.at))}</span>} {moment(at)}
            </time>
            {note && <p class="muted">{note}</p>}
          </li>
        );
      })}
    </ol>
  );
}
