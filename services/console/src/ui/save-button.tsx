import type { JSX } from 'preact';
import { saveFile } from '../api/client.ts';
import { Icon } from './icon.tsx';
import { toast } from './toast.tsx';

export function SaveButton({ title, path, name }: { title: string; path: string; name: string }): JSX.Element {
  const save = () => saveFile(path, name).catch((error) => toast.set({ tone: 'critical', text: error.message }));
  return (
    <button type="button" onClick={save}>
      <Icon name="download" />
      {title}
    </button>
  );
}
