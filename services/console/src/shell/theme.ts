import { createStore } from '../store.ts';

const ITEM = 'ksef-pipeline.theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const systemTheme = (): string => (systemIsDark.matches ? 'dark' : 'light');
const wantedTheme = (): string => localStorage.getItem(ITEM) ?? systemTheme();

export const theme = createStore('', (name) => {
  document.documentElement.dataset.theme = name;
});

theme.set(wantedTheme());
systemIsDark.addEventListener('change', () => theme.set(wantedTheme()));

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = theme.get() === 'dark' ? 'light' : 'dark';
  if (other === systemTheme()) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, other);
  theme.set(other);
}
