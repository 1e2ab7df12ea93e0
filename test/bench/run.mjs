// npm run bench -- [SCENARIO...] [--count N] [--seed N]
// A scenario is a file in scenarios/ that exports `measure(bench)`; see bench.ts. With none named, all run.
import { readdirSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { count: { type: 'string', default: '50000' }, seed: { type: 'string' } },
});
const known = readdirSync(new URL('scenarios', import.meta.url)).map((name) => name.replace(/\.ts$/, ''));
const chosen = positionals.length > 0 ? positionals : known;
if (chosen.some((name) => !known.includes(name))) {
  console.error(`The scenarios are ${known.join(', ')}.`);
  process.exit(2);
}

// Two folders deep, like the sources, so that their paths to dist/ and test/ still hold.
const folder = new URL(`../../.cache/bench-${process.pid}/`, import.meta.url);
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
await build({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: ['bench.ts', ...chosen.map((name) => `scenarios/${name}.ts`)],
  entryNames: '[name]',
  outdir: fileURLToPath(folder),
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  plugins: [
    {
      name: 'inline-only-workspaces',
      setup: (plugin) =>
        plugin.onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
          kind === 'entry-point' || path.startsWith('@ksef-pipeline/') ? undefined : { external: true },
        ),
    },
  ],
});

const { withBench } = await import(new URL('bench.js', folder));
await withBench({ count: Number(values.count), seed: values.seed && Number(values.seed) }, async (bench) => {
  for (const name of chosen) {
    console.log(`\n${name}`);
    await (await import(new URL(`${name}.js`, folder))).measure(bench);
  }
});
