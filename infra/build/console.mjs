import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const SOURCE = fileURLToPath(new URL('../../services/console/src', import.meta.url));
const BUNDLED = ['preact', 'uplot'];

/** Their licences ask that the notice travels with every copy. */
async function licences() {
  const read = (name) => readFile(new URL(`../../node_modules/${name}/LICENSE`, import.meta.url), 'utf8');
  const texts = await Promise.all(BUNDLED.map(async (name) => `${name}\n\n${await read(name)}`));
  return `/*!\n${texts.join('\n')}*/`;
}

/** Writes the console's page, script, style sheet and icon. */
export async function bundleConsole(targetDir) {
  await build({
    absWorkingDir: SOURCE,
    entryPoints: { console: 'main.tsx', index: 'index.html', icon: 'icon.svg' },
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: targetDir,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    charset: 'utf8',
    footer: { js: await licences() },
  });
}
