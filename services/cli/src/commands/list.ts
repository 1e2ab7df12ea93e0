import type { Command } from 'commander';

interface ListedCommand {
  name: string;
  summary: string;
  /** Only the command that was typed is loaded, so none pays for another's imports. */
  load(): Promise<{ define(command: Command): void }>;
}

/** In the order of `--help`. */
export const COMMANDS: ListedCommand[] = [
  { name: 'simulator', summary: 'Run a stand-in for KSeF', load: () => import('./simulator.ts') },
];
