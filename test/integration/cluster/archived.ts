import { hash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { GetObjectCommand, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { extract } from 'tar-stream';
import type { S3Server } from '../../../infra/servers/s3.ts';

/** The hashes of the files in a bucket's tarballs, read with none of the product's code. */
export async function archivedHashes({ client }: S3Server, Bucket: string): Promise<Set<string>> {
  const hashes = new Set<string>();
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
    for (const { Key } of Contents.filter(({ Key }) => Key?.endsWith('.tar.gz'))) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
      const entries = extract();
      entries.end(gunzipSync(await buffer(Body)));
      for await (const entry of entries) hashes.add(hash('sha256', await buffer(entry), 'base64'));
    }
  }
  return hashes;
}
