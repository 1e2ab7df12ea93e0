import { existsSync, mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { storeContract } from '../test/store-contract.ts';
import { directoryStore } from './directory.ts';

function newRoot() {
  const folder = mkdtempSync(join(tmpdir(), 'ksef-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'archive');
}

storeContract(async () => directoryStore(newRoot()));

test('what a killed writer left is never listed, and the next writer removes it once it is old', async () => {
  const root = newRoot();
  const store = directoryStore(root);
  await store.put('a', Buffer.from('1'));
  const [old, recent] = ['old', 'recent'].map((name) => join(root, '.unfinished', name));
  for (const path of [old, recent]) writeFileSync(path, 'half');
  utimesSync(old, 0, 0);
  await directoryStore(root).put('b', Buffer.from('2'));
  expect([existsSync(old), existsSync(recent)]).toEqual([false, true]);
  for await (const { key } of store.list('')) expect(['a', 'b']).toContain(key);
  if (process.platform !== 'win32') expect(statSync(root).mode & 0o077).toBe(0);
});
