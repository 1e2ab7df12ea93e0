import { expect, test } from 'vitest';
import { keyPart, type Store } from '../src/store.ts';

export async function keysOf(store: Store, prefix = ''): Promise<string[]> {
  const keys = [];
  for await (const { key } of store.list(prefix)) keys.push(key);
  return keys.sort();
}

/** What every store must do. */
export function storeContract(newStore: () => Promise<Store>): void {
  test('an object is written once, and read whole or by range', async () => {
    const store = await newStore();
    const key = `sent/${keyPart('1-IE1+2*/..')}/a.tar.gz`;
    expect(await store.get(key)).toBeUndefined();
    await store.put(key, Buffer.from('0123456789'));
    await store.put(key, Buffer.from('0123456789'));
    await expect(store.put(key, Buffer.from('other'))).rejects.toThrow('already holds other bytes');
    expect(String(await store.get(key))).toBe('0123456789');
    expect(String(await store.get(key, { range: { offset: 3, size: 4 } }))).toBe('3456');
  });

  test('objects are listed by any prefix, and deleted alone', async () => {
    const store = await newStore();
    expect(await keysOf(store)).toEqual([]);
    for (const key of ['a/1/x', 'a/1/xy', 'a/12/x', 'b']) await store.put(key, Buffer.from(key));
    expect(await keysOf(store, 'a/1/')).toEqual(['a/1/x', 'a/1/xy']);
    expect(await keysOf(store, 'a/1')).toEqual(['a/1/x', 'a/1/xy', 'a/12/x']);
    await store.delete('a/1/x');
    await store.delete('a/1/x');
    expect(await keysOf(store)).toEqual(['a/1/xy', 'a/12/x', 'b']);
  });

  test('a key cannot lead out of the store', async () => {
    const store = await newStore();
    for (const key of ['../x', 'a/../../x', '/x', 'a\\x', 'a//x', '']) {
      await expect(store.put(key, Buffer.from('1'))).rejects.toThrow('is no key');
      await expect(store.delete(key)).rejects.toThrow('is no key');
    }
  });
}
