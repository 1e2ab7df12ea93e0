// Writes dist/: the command, its worker thread, their shared chunks and the assets.
// Safe beside a running command and beside another build: files are replaced whole, and old chunks outlive their users.
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundleConsole } from './console.mjs';
import { copySchemas } from './schemas.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const DIST = join(ROOT, 'dist');
const STALE_CHUNK_KEPT_MS = 3_600_000;

/** Nearly every command needs these, and Node takes longer to find their hundreds of files than to run them. */
const INLINED = ['kysely', 'zod'];

/** In the order written, so that a new command never starts an old worker. */
const ENTRY_POINTS = {
  worker: 'libs/engine/src/tasks/worker.ts',
  cli: 'services/cli/src/main.ts',
};

/** Each step fills the folder it is given, which becomes dist/name. Code finds that with `new URL('name/', import.meta.url)`. */
const ASSETS = {
  schemas: copySchemas,
  console: bundleConsole,
};

async function bundle() {
  const { dependencies } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ENTRY_POINTS,
    outdir: DIST,
    chunkNames: '[name]-[hash]',
    external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    charset: 'utf8',
    write: false,
  });
  return new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
}

async function assets() {
  const drafts = await mkdtemp(join(tmpdir(), 'ksef-pipeline-build-'));
  try {
    const files = new Map();
    await Promise.all(Object.entries(ASSETS).map(([name, fill]) => fill(join(drafts, name))));
    for (const entry of await readdir(drafts, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) files.set(relative(drafts, path), await readFile(path));
    }
    return files;
  } finally {
    await rm(drafts, { recursive: true, force: true });
  }
}

async function replaceFile(name, contents) {
  const path = join(DIST, name);
  const present = await readFile(path).catch(() => undefined);
  if (present?.equals(contents)) return utimes(path, new Date(), new Date());
  const draft = `${path}.${process.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, contents, { mode: name === 'cli.js' ? 0o755 : 0o644 });
  await rename(draft, path);
}

async function removeStaleChunks() {
  for (const name of await readdir(DIST)) {
    const file = await stat(join(DIST, name)).catch(() => undefined);
    if (file?.isFile() && Date.now() - file.mtimeMs > STALE_CHUNK_KEPT_MS) await rm(join(DIST, name), { force: true });
  }
}

/** Lets only this build's files into the package. */
function packageFilter(names) {
  const kept = [...names, ...Object.keys(ASSETS).flatMap((folder) => [folder, `${folder}/**`])];
  return Buffer.from(`/*\n${kept.map((name) => `!/${name}\n`).join('')}`);
}

const [code, assetFiles] = await Promise.all([bundle(), assets()]);
const entries = Object.keys(ENTRY_POINTS).map((name) => `${name}.js`);
const entriesLast = [...code].sort(([a], [b]) => entries.indexOf(a) - entries.indexOf(b));
for (const [name, contents] of [...assetFiles, ...entriesLast]) await replaceFile(name, contents);
await replaceFile('.npmignore', packageFilter(code.keys()));
await removeStaleChunks();
