import { randomUUID } from 'node:crypto';
import { existsSync, type Stats } from 'node:fs';
import { access, constants, mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, parse } from 'node:path';
import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';

const PROCESSING = 'processing';
const PARTIAL_OUTCOME = '.outcome';
/** Leaves room, in a name of 255 bytes, for a number and both extensions. */
const STEM_BYTES_MAX = 220;

/** Other names are the producer's own business: `.tmp`, `.part`, or a dot in front while it writes. */
export function isInputName(name: string): boolean {
  return /^[^.~].*\.(xml|json)$/is.test(name);
}

/** Changes whenever the file's content does. */
export function versionOf({ size, mtimeMs }: Stats): string {
  return `${size} ${mtimeMs}`;
}

/** Gives the folder's id, by which nodes that share it agree on who watches it. */
export async function prepareFolder(dir: string): Promise<string> {
  await access(dir, constants.W_OK);
  for (const name of [PROCESSING, 'accepted', 'failed']) await mkdir(join(dir, name), { recursive: true });
  const path = join(dir, PROCESSING, '.id');
  await writeFile(path, randomUUID(), { flag: 'wx' }).catch((error) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return readFile(path, 'utf8');
}

/** A new folder for files that are taken together, so that a name used again never meets its forerunner. */
export async function newTray(dir: string, nowMs: number): Promise<string> {
  const tray = join(dir, PROCESSING, `${nowMs}-${randomUUID().slice(0, 8)}`);
  await mkdir(tray, { recursive: true });
  return tray;
}

export async function removeTrayIfEmpty(tray: string): Promise<void> {
  await rmdir(tray).catch(() => {});
}

/** The files that an earlier run took and did not finish, oldest first. */
export async function leftInTrays(dir: string): Promise<string[]> {
  const paths: string[] = [];
  const entries = await readdir(join(dir, PROCESSING), { withFileTypes: true });
  for (const tray of entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(dir, PROCESSING, name))) {
    for (const name of await readdir(tray)) {
      if (isInputName(name)) paths.push(join(tray, name));
      else if (name.startsWith(PARTIAL_OUTCOME)) await rm(join(tray, name));
    }
    await removeTrayIfEmpty(tray);
  }
  return paths.sort();
}

/**
 * Puts the outcome in place and then the file, each by one rename. After a kill between the two, the outcome is found
 * again by its id. `reserved` holds the names that files being moved at the same time have chosen.
 */
export async function fileAway(dir: string, path: string, outcome: Outcome, reserved: Set<string>): Promise<void> {
  const folder = join(dir, outcome.status === 'accepted' ? 'accepted' : 'failed');
  await mkdir(folder, { recursive: true });
  const target = await freeName(folder, basename(path), outcome.id, reserved);
  const partial = join(dirname(path), `${PARTIAL_OUTCOME}-${randomUUID()}`);
  try {
    await writeFile(partial, `${JSON.stringify(outcome, null, 2)}\n`, { flush: true });
    await rename(partial, `${target}.json`);
  } finally {
    await rm(partial, { force: true });
  }
  await rename(path, target);
}

async function freeName(folder: string, wanted: string, id: string, reserved: Set<string>): Promise<string> {
  const { name, ext } = parse(wanted);
  const stem = Buffer.byteLength(name) > STEM_BYTES_MAX ? [...name].slice(0, STEM_BYTES_MAX / 4).join('') : name;
  // The id comes second, so an ERP that always writes one name costs two tries and not one for each earlier file.
  for (let attempt = 0; ; attempt++) {
    const target = join(folder, `${stem}${attempt > 0 ? `.${id}` : ''}${attempt > 1 ? `-${attempt}` : ''}${ext}`);
    const names = [target, `${target}.json`].map((one) => one.toLowerCase());
    if (names.some((one) => reserved.has(one)) || existsSync(target)) continue;
    for (const one of names) reserved.add(one);
    if (!existsSync(`${target}.json`) || (await isOutcomeOf(`${target}.json`, id))) return target;
  }
}

async function isOutcomeOf(path: string, id: string): Promise<boolean> {
  return (await readFile(path, 'utf8')).startsWith(`{\n  "id": "${id}",\n`);
}
