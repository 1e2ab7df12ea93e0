import type { JSX, TargetedSubmitEvent } from 'preact';
import { session } from '../api/session.ts';
import { Icon, type IconName } from '../ui/icon.tsx';
import { go } from './route.ts';
import { showsShortcuts } from './shortcuts.tsx';
import { switchTheme, theme } from './theme.ts';

function find(event: TargetedSubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  const field = event.currentTarget.elements.namedItem('q') as HTMLInputElement;
  go('invoices', { q: field.value.trim() });
  field.value = '';
  field.blur();
}

export function TopBar({ environment }: { environment: string | undefined }): JSX.Element {
  const isDark = theme.use() === 'dark';
  return (
    <header class="top-bar">
      <search>
        <form onSubmit={find}>
          <Icon name="search" />
          <input id="find" name="q" aria-label="Find an invoice" placeholder="Find an invoice by any id or number" />
          <kbd>/</kbd>
        </form>
      </search>
      <div class="tools">
        {environment && (
          <span class={`environment ${environment}`} title="The KSeF environment">
            {environment}
          </span>
        )}
        <Tool icon="keyboard" title="Keyboard shortcuts" onClick={() => showsShortcuts.set(true)} />
        <Tool icon={isDark ? 'sun' : 'moon'} title={isDark ? 'Light theme' : 'Dark theme'} onClick={switchTheme} />
        <Tool icon="exit" title="Sign out" onClick={() => session.set({})} />
      </div>
    </header>
  );
}

function Tool({ icon, title, onClick }: { icon: IconName; title: string; onClick(): void }): JSX.Element {
  return (
    <button type="button" class={`tool ${icon}`} title={title} aria-label={title} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
