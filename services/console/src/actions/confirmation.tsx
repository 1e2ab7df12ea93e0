import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { refresh } from '../api/resource.ts';
import { createStore } from '../store.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Alert, Skeleton } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';

/** What a dry run found. */
export interface Preview {
  findings: ComponentChildren;
  /** Absent when there is nothing to do. `run` gives the sentence that reports it. */
  deed?: { title: string; run(): Promise<string> } | undefined;
}

export interface Proposal {
  title: string;
  consequence: string;
  isGrave?: boolean | undefined;
  dryRun(signal: AbortSignal): Promise<Preview>;
}

/** Kept outside the page, since the row that proposed it may be gone by the next refresh. */
export const proposal = createStore<Proposal | undefined>(undefined);

export function Confirmation(): JSX.Element | null {
  const proposed = proposal.use();
  return proposed ? <Confirm proposed={proposed} /> : null;
}

function Confirm({ proposed }: { proposed: Proposal }): JSX.Element {
  const [preview, setPreview] = useState<Preview>();
  const [error, setError] = useState<string>();
  const [isRunning, setRunning] = useState(false);
  const close = (): void => {
    if (proposal.get() === proposed) proposal.set(undefined);
  };
  useEffect(() => {
    const closed = new AbortController();
    proposed.dryRun(closed.signal).then(setPreview, (cause) => setError(cause.message));
    return () => closed.abort();
  }, [proposed]);

  async function confirm(run: () => Promise<string>): Promise<void> {
    setRunning(true);
    try {
      toast.set({ tone: 'good', text: await run() });
      close();
    } catch (cause) {
      const text = `${(cause as Error).message} Activity shows how much of it was done.`;
      if (proposal.get() === proposed) setError(text);
      else toast.set({ tone: 'critical', text });
    }
    setRunning(false);
    refresh();
  }

  const deed = preview?.deed;
  return (
    <Dialog title={proposed.title} onClose={close}>
      <p class="muted">{proposed.consequence}</p>
      <div aria-live="polite">{preview ? preview.findings : !error && <Skeleton />}</div>
      {error && <Alert message={error} />}
      <footer>
        <button type="button" onClick={close}>
          {deed && !isRunning ? 'Go back' : 'Close'}
        </button>
        {deed && (
          <button
            type="button"
            class={proposed.isGrave ? 'grave' : 'primary'}
            disabled={isRunning}
            onClick={() => confirm(deed.run)}
          >
            {isRunning ? 'Working…' : deed.title}
          </button>
        )}
      </footer>
    </Dialog>
  );
}
