export interface ByteRange {
  offset: number;
  size: number;
}

export interface StoredObject {
  key: string;
  size: number;
}

/**
 * Objects that are written once, under keys with `/` between their parts. Every method rejects while the store cannot
 * be reached, and none is harmed by being repeated.
 */
export interface Store {
  /** A path or an `s3://` URL, for messages. */
  location: string;
  /** Resolves once the bytes are durable and checked. Never overwrites: other bytes under the key are an error. */
  put(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<void>;
  /** Undefined if there is no such object. */
  get(key: string, options?: { range?: ByteRange; signal?: AbortSignal }): Promise<Buffer | undefined>;
  /** The objects whose keys start with the prefix, in no set order. */
  list(prefix: string, signal?: AbortSignal): AsyncIterable<StoredObject>;
  /** Removes the object with all its versions. Rejects with `ObjectLocked` if the store keeps one. */
  delete(key: string): Promise<void>;
}

export class ObjectLocked extends Error {}

/** Objects are held in memory whole. */
export const OBJECT_BYTES_MAX = 256_000_000;

const KEY = /^[\w~-][\w.~-]*(\/[\w~-][\w.~-]*)*$/;

/** Any text as one part of a key, safe in a URL and as a file name on every system. */
export function keyPart(text: string): string {
  return text.replace(/[^\w-]/g, (character) => `~${character.charCodeAt(0).toString(16)}`);
}

export function isKey(key: string): boolean {
  return KEY.test(key);
}

export function checkedKey(key: string): string {
  if (!isKey(key)) throw new Error(`${JSON.stringify(key)} is no key of the archive`);
  return key;
}

/** Whether a put has nothing to do. Throws if it must not be done. */
export async function isStored(store: Store, key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
  if (bytes.length > OBJECT_BYTES_MAX) throw new Error(`${key} is larger than ${OBJECT_BYTES_MAX} bytes`);
  const stored = await store.get(key, { signal });
  if (stored && !stored.equals(bytes)) throw new Error(`${store.location} already holds other bytes under ${key}`);
  return stored !== undefined;
}
