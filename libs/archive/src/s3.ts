import { hash } from 'node:crypto';
import { getObject, type S3Connection } from './s3-connection.ts';
import { checkedKey, isKey, isStored, OBJECT_BYTES_MAX, ObjectLocked, type Store } from './store.ts';

export interface S3Place {
  bucket: string;
  /** Empty, or ending in `/`. */
  prefix: string;
  /** Without these, the bucket's own defaults apply. */
  encryption?: 'AES256' | 'aws:kms' | undefined;
  kmsKeyId?: string | undefined;
  lock?: { mode: 'GOVERNANCE' | 'COMPLIANCE'; forMs: number } | undefined;
}

export function s3Store(connect: () => Promise<S3Connection>, place: S3Place): Store {
  const { bucket: Bucket, prefix, lock } = place;
  const objectOf = (key: string) => ({ Bucket, Key: prefix + checkedKey(key) });
  const store: Store = {
    location: `s3://${Bucket}/${prefix}`,
    async put(key, bytes, signal) {
      // Asked first, because not every server has conditional writes, and a second version could not be unlocked.
      if (await isStored(store, key, bytes, signal)) return;
      const { sdk, client } = await connect();
      const command = new sdk.PutObjectCommand({
        ...objectOf(key),
        Body: bytes,
        ContentMD5: hash('md5', bytes, 'base64'),
        ServerSideEncryption: place.encryption,
        SSEKMSKeyId: place.kmsKeyId,
        ObjectLockMode: lock?.mode,
        ObjectLockRetainUntilDate: lock && new Date(Date.now() + lock.forMs),
      });
      await client.send(command, { abortSignal: signal });
    },
    async get(key, { range, signal } = {}) {
      const object = { ...objectOf(key), Range: range && `bytes=${range.offset}-${range.offset + range.size - 1}` };
      const bytes = await getObject(await connect(), object, { bytesMax: OBJECT_BYTES_MAX, signal });
      if (bytes === 'too_large') throw new Error(`${key} is larger than ${OBJECT_BYTES_MAX} bytes`);
      return bytes === 'missing' ? undefined : bytes;
    },
    async *list(start, signal) {
      const { sdk, client } = await connect();
      const pages = sdk.paginateListObjectsV2({ client }, { Bucket, Prefix: prefix + start }, { abortSignal: signal });
      for await (const { Contents = [] } of pages) {
        const objects = Contents.map(({ Key = '', Size = 0 }) => ({ key: Key.slice(prefix.length), size: Size }));
        yield* objects.filter(({ key }) => isKey(key));
      }
    },
    delete: async (key) => deleteVersions(await connect(), objectOf(key)),
  };
  return store;
}

/** In a versioned bucket a plain delete only hides the object, locked or not. */
async function deleteVersions({ sdk, client }: S3Connection, object: { Bucket: string; Key: string }): Promise<void> {
  const listed = await client.send(new sdk.ListObjectVersionsCommand({ Bucket: object.Bucket, Prefix: object.Key }));
  const versions = [...(listed.Versions ?? []), ...(listed.DeleteMarkers ?? [])];
  for (const { VersionId } of versions.filter(({ Key }) => Key === object.Key)) {
    try {
      await client.send(new sdk.DeleteObjectCommand({ ...object, VersionId }));
    } catch (error) {
      const head = await client.send(new sdk.HeadObjectCommand({ ...object, VersionId })).catch(() => undefined);
      const until = head?.ObjectLockRetainUntilDate;
      if (head?.ObjectLockLegalHoldStatus === 'ON') throw new ObjectLocked('it is under a legal hold');
      if (until && until.getTime() > Date.now()) throw new ObjectLocked(`it is locked until ${until.toISOString()}`);
      throw error;
    }
  }
}
