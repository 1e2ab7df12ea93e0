import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const REQUIREMENTS = join(import.meta.dirname, 'python', 'requirements.txt');

function recentPython() {
  // pyenv hides the versions that are not selected.
  const env = { ...process.env, PYENV_VERSION: '3.12' };
  const probe = ['-c', 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)'];
  for (const name of ['python3.12', 'python3.13', 'python3', 'python']) {
    const { status, stdout } = spawnSync(name, probe, { env, encoding: 'utf8' });
    if (status === 0) return stdout.trim();
  }
  throw new Error('Install Python 3.12 or later, with venv: the ksef2 client needs it.');
}

/** The interpreter of a virtual environment under .cache that has the pinned packages. It is made on first use. */
export function pythonWithRequirements(): string {
  const name = `conformance-venv-${hash('sha256', readFileSync(REQUIREMENTS)).slice(0, 8)}`;
  const folder = join(import.meta.dirname, '..', '..', '.cache', name);
  const python = join(folder, process.platform === 'win32' ? 'Scripts' : 'bin', 'python');
  const marker = join(folder, 'installed');
  if (!existsSync(marker)) {
    execFileSync(recentPython(), ['-m', 'venv', '--clear', folder]);
    execFileSync(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', REQUIREMENTS]);
    writeFileSync(marker, '');
  }
  return python;
}
