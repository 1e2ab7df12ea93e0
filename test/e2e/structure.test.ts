import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Which packages each one's source may import. Data flows one way, and the simulator shares nothing with the client. */
const MAY_IMPORT = {
  'libs/invoice': [],
  'libs/ksef': [],
  'libs/archive': [],
  'libs/ledger': ['invoice'],
  'libs/engine': ['invoice', 'ksef', 'archive', 'ledger'],
  'services/kafka': ['engine'],
  'services/api': ['engine'],
  'services/console': [],
  'services/simulator': [],
  'services/cli': ['invoice', 'ksef', 'archive', 'ledger', 'engine', 'kafka', 'api', 'simulator'],
};

/** Libraries that only one package may know. */
const CONFINED = {
  kafkajs: 'services/kafka',
  kysely: 'libs/ledger',
  pg: 'libs/ledger',
  '@aws-sdk/client-s3': 'libs/archive',
};

function importsOf(folder: string, { skipTypes = false } = {}) {
  const files = readdirSync(join(ROOT, folder, 'src'), { recursive: true, encoding: 'utf8' });
  return files
    .filter((name) => /(?<!\.test)\.tsx?$/.test(name))
    .map((name) => join(ROOT, folder, 'src', name))
    .flatMap((file) => {
      const text = readFileSync(file, 'utf8');
      const code = skipTypes ? text.replace(/^(import|export) type [^;]+;/gm, '') : text;
      const found = code.matchAll(/(?:\bfrom |\bimport\(|^import )'([^']+)'/gm);
      return [...found].map(([, target]) => ({ file, target }));
    });
}

test('every package has its rule', () => {
  const folders = ['libs', 'services'].flatMap((top) => readdirSync(join(ROOT, top)).map((name) => `${top}/${name}`));
  expect(folders.sort()).toEqual(Object.keys(MAY_IMPORT).sort());
});

test.for(Object.entries(MAY_IMPORT))('%s imports only what it may', ([folder, allowed]) => {
  // The console reads the API over HTTP, and may name the types of its answers.
  const imports = importsOf(folder, { skipTypes: folder === 'services/console' });
  const breaches = imports.filter(({ file, target }) => {
    if (target.endsWith('.json')) return false;
    if (target.startsWith('.')) return relative(join(ROOT, folder), resolve(dirname(file), target)).startsWith('..');
    const [scope, name] = target.split('/');
    if (scope === '@ksef-pipeline') return !allowed.includes(name);
    return (CONFINED[target] ?? CONFINED[scope] ?? folder) !== folder;
  });
  expect(imports.length).toBeGreaterThan(0);
  expect(breaches.map(({ file, target }) => `${relative(ROOT, file)}: ${target}`)).toEqual([]);
});

test.for(Object.keys(MAY_IMPORT))('%s declares the workspaces that it imports, and nothing else', (folder) => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8'));
  const imported = importsOf(folder).flatMap(({ target }) => /^@ksef-pipeline\/\w+/.exec(target) ?? []);
  expect(new Set(Object.keys({ ...dependencies, ...devDependencies }))).toEqual(new Set(imported));
});
