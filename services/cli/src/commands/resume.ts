import type { Command } from 'commander';
import { runOnSellers, sellerOptions } from '../operate/seller-command.ts';

export function define(command: Command): void {
  sellerOptions(command)
    .option('--now', 'also send what is queued without waiting for the batch window')
    .action((seller, options) => runOnSellers(options.now ? ['resume', 'send_now'] : ['resume'], seller, options));
}
