import type { Command } from 'commander';
import { runOnSellers, sellerOptions } from '../operate/seller-command.ts';

export function define(command: Command): void {
  sellerOptions(command).action((seller, options) => runOnSellers(['pause'], seller, options));
}
