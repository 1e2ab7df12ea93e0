import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { createStore } from '../store.ts';
import { Icon } from './icon.tsx';
import { Prose } from './prose.tsx';

const SHOWN_MS = 8000;

export const toast = createStore<{ tone: 'good' | 'critical'; text: string } | undefined>(undefined);

export function Toast(): JSX.Element {
  const shown = toast.use();
  useEffect(() => {
    const timer = shown && setTimeout(() => toast.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <output class="toast">
      {shown && (
        <p class={shown.tone}>
          <Icon name={shown.tone} />
          <span>
            <Prose text={shown.text} />
          </span>
        </p>
      )}
    </output>
  );
}
