import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';

const LOG_LINES_KEPT = 40;

/** Resolves once a server logs that it is ready, and rejects with its last lines if it ends first. It ends with us. */
export function whenLogged(
  child: ChildProcess & { stderr: NodeJS.ReadableStream },
  server: { name: string; readyLine: string; endSignal: NodeJS.Signals },
): Promise<ChildProcess> {
  const endChild = (): boolean => child.kill(server.endSignal);
  process.once('exit', endChild);
  const lines: string[] = [];
  return new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      if (lines.push(line) > LOG_LINES_KEPT) lines.shift();
      if (line.includes(server.readyLine)) resolve(child);
    });
    child.once('close', () => {
      process.off('exit', endChild);
      reject(new Error(`${server.name} ended before it served:\n${lines.join('\n')}`));
    });
  });
}
