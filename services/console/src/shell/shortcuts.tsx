import type { JSX } from 'preact';
import { refresh } from '../api/resource.ts';
import { createStore } from '../store.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Facts } from '../ui/facts.tsx';
import { go } from './route.ts';
import { SECTIONS } from './sections.ts';

export const showsShortcuts = createStore(false);

const SHORTCUTS: Record<string, { title: string; run(): void }> = {
  '/': { title: 'Find an invoice', run: () => document.getElementById('find')?.focus() },
  j: { title: 'Next row', run: () => focusRow(1) },
  k: { title: 'Previous row', run: () => focusRow(-1) },
  r: { title: 'Refresh', run: refresh },
  '?': { title: 'This list', run: () => showsShortcuts.set(true) },
};

export function listenForShortcuts(): void {
  let lastKey = '';
  addEventListener('keydown', (event) => {
    const isBusy = (event.target as Element).closest('input, select, dialog');
    if (isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = lastKey === 'g' && SECTIONS.find(({ key }) => key === event.key);
    const run = section ? () => go(section.page) : SHORTCUTS[event.key]?.run;
    lastKey = event.key;
    if (run) event.preventDefault();
    run?.();
  });
}

function focusRow(step: number): void {
  const rows = [...document.querySelectorAll('main .row:has(a)')];
  const index = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, index + step)]?.querySelector('a')?.focus();
}

export function Shortcuts(): JSX.Element | null {
  if (!showsShortcuts.use()) return null;
  const close = (): void => showsShortcuts.set(false);
  const facts = Object.fromEntries([
    ...Object.entries(SHORTCUTS).map(([key, { title }]) => [title, <kbd key={key}>{key}</kbd>]),
    ...SECTIONS.map(({ title, key }) => [`Go to ${title}`, <kbd key={key}>g {key}</kbd>]),
  ]);
  return (
    <Dialog title="Keyboard" onClose={close}>
      <Facts facts={facts} />
      <footer>
        <button type="button" onClick={close}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}
