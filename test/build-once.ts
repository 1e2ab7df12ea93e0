import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';

const BUILD = fileURLToPath(new URL('../infra/build/build.mjs', import.meta.url));

/** A vitest global setup: tests that run the command find dist/ current. A run of unit tests alone needs no build. */
export default function buildOnce({ vitest }: TestProject): void {
  const unitTestsOnly = vitest.state.getPaths().every((path) => /\/(libs|services)\/[^/]+\/src\//.test(path));
  if (!unitTestsOnly) execFileSync(process.execPath, [BUILD], { stdio: 'inherit' });
}
