import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs a program to its end and gives its output. A missing one is an error that names the package to install. */
export async function runTool(program: string, debianPackage: string, args: string[], input?: string): Promise<string> {
  const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 28 });
  running.child.stdin?.on('error', () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (error) {
    const { code, stdout, message } = error as { code?: unknown; stdout?: string; message: string };
    if (code === 'ENOENT') throw new Error(`These tests need ${program}: install the ${debianPackage} package.`);
    throw new Error(`${message}\n${stdout?.slice(-4000) ?? ''}`);
  }
}
