import type { Command } from 'commander';

interface ListedCommand {
  name: string;
  summary: string;
  /** Only the command that was typed is loaded, so none pays for another's imports. */
  load(): Promise<{ define(command: Command): void }>;
}

/** In the order of `--help`. */
export const COMMANDS: ListedCommand[] = [
  { name: 'demo', summary: 'Run the whole pipeline against the built-in simulator', load: () => import('./demo.ts') },
  { name: 'submit', summary: 'Send invoices now, and wait for their KSeF numbers', load: () => import('./submit.ts') },
  { name: 'validate', summary: 'Check invoices without sending them', load: () => import('./validate.ts') },
  { name: 'serve', summary: 'Run the service until it is told to stop', load: () => import('./serve.ts') },
  { name: 'status', summary: 'Show counts, what is waiting and the budgets left', load: () => import('./status.ts') },
  { name: 'qr', summary: "Make an invoice's QR codes, with no ledger or network", load: () => import('./qr.ts') },
  { name: 'simulator', summary: 'Run a stand-in for KSeF', load: () => import('./simulator.ts') },
  { name: 'move-ledger', summary: 'Move the embedded ledger into PostgreSQL', load: () => import('./move-ledger.ts') },
  { name: 'sync', summary: 'Download new invoices from KSeF', load: () => import('./sync.ts') },
  { name: 'downloads', summary: 'Search, show and save the downloaded invoices', load: () => import('./downloads.ts') },
  { name: 'reconcile', summary: 'Compare the ledger with what KSeF holds', load: () => import('./reconcile.ts') },
  { name: 'keys', summary: 'Make, list and revoke API keys', load: () => import('./keys.ts') },
  { name: 'archive', summary: 'Verify the archive, or rebuild the ledger from it', load: () => import('./archive.ts') },
  { name: 'backup', summary: 'Copy the embedded ledger, even while it is in use', load: () => import('./backup.ts') },
  { name: 'purge', summary: 'Remove old content from the ledger and the archive', load: () => import('./purge.ts') },
  { name: 'invoices', summary: 'List, show, export, cancel and dismiss invoices', load: () => import('./invoices.ts') },
  { name: 'batches', summary: 'List and show batches', load: () => import('./batches.ts') },
  {
    name: 'replay',
    summary: 'Run invoices, dead letters, a Kafka range or the archive again',
    load: () => import('./replay.ts'),
  },
  { name: 'pause', summary: 'Hold sending, for one seller or all', load: () => import('./pause.ts') },
  { name: 'resume', summary: 'Go on sending, and try a held seller at once', load: () => import('./resume.ts') },
  { name: 'actions', summary: 'List what operators have done, with who and when', load: () => import('./actions.ts') },
  {
    name: 'doctor',
    summary: 'Check the set-up, and give the remedy for each failure',
    load: () => import('./doctor.ts'),
  },
];
