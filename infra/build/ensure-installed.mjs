// Lets `npm test` and `npm run demo` be the first command typed in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an install that was cut short is repeated.
if (!existsSync(new URL('../../node_modules/.package-lock.json', import.meta.url))) {
  console.error('Installing dependencies, once.');
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', {
    cwd: new URL('../..', import.meta.url),
    stdio: ['ignore', 2, 2],
    shell: true,
  });
  process.exitCode = status ?? 1;
}
