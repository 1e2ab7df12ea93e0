import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'ksef-package-'));
const repository = join(folder, 'repository');
const NPM_FLAGS = '--prefer-offline --no-audit --no-fund';

// Without what `npm run` adds, which points back into this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|KSEF_)/.test(name)),
);

async function shell(command, cwd) {
  const { stdout } = await promisify(execFile)(command, { cwd, env, shell: true, maxBuffer: 1 << 26 });
  return stdout;
}

/** A repository of the files as they are now, committed or not. */
beforeAll(async () => {
  const files = await shell('git ls-files -z --cached --others --exclude-standard', ROOT);
  for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const identity = '-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false';
  await shell(`git init -q && git add . && git ${identity} commit -qm snapshot`, repository);
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function installAndRunDemo(name, source) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await shell(`npm install ${NPM_FLAGS} "${source}"`, project);
  const command = join(project, 'node_modules', '.bin', 'ksef-pipeline');
  const { invoices } = JSON.parse(await shell(`"${command}" demo --count 200 --json`, project));
  expect(invoices.accepted).toBeGreaterThan(150);
  return join(project, 'node_modules', 'ksef-pipeline');
}

test('`npm run demo` works as the only command in a fresh clone', async () => {
  expect(await shell('npm run demo -- --count 200', repository)).toMatch(/\d+ accepted/);
});

test('the demo runs from an installed `npm pack`, which holds no chunk of an earlier build', async () => {
  await shell('npm run build', repository);
  writeFileSync(join(repository, 'dist', 'stale-AAAAAAAA.js'), '');
  const [{ filename }] = JSON.parse(await shell('npm pack --json', repository));
  const installed = await installAndRunDemo('from-pack', join(repository, filename));
  expect(readdirSync(join(installed, 'dist'))).not.toContain('stale-AAAAAAAA.js');
});

test('the demo runs when installed from a git URL', async () => {
  await installAndRunDemo('from-git', `git+${pathToFileURL(repository)}`);
});
