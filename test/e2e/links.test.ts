import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const README = join(ROOT, 'README.md');
const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => join(ROOT, 'docs', name));

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^ *```[\s\S]*?^ *```/gm, '');

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([text, path, anchor]) => ({
    place: `${page}: ${text}`,
    file: path ? resolve(dirname(page), path) : page,
    anchor,
  }));
}

test('every link and anchor of the manual resolves', () => {
  const broken = [README, ...PAGES]
    .flatMap(linksOf)
    .filter(({ file, anchor }) => !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor)));
  expect(broken.map(({ place }) => place)).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = linksOf(README).map(({ file }) => file);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});
