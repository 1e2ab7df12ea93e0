import { getObject, type S3Connection } from './s3-connection.ts';

const S3_URL = /^s3:\/\/([^/]+)\/(.+)$/s;
const KEY_BYTES_MAX = 1024;
/** A URL parser or a server may fold these away, and so lead out of the prefix. */
const FOLDABLE = /(^|\/)\.{0,2}(\/|$)|[\\\p{Cc}\p{Cs}]/u;

/**
 * Reads the invoices that events point to. A refusal is the event's own fault; a rejection is the store's or the
 * set-up's, and means "try again later". The prefix is an `s3://` URL that ends in `/`.
 */
export function inputFetcher(
  connect: () => Promise<S3Connection>,
  pattern: string,
  bytesMax: number,
): (url: string, account: string) => Promise<Uint8Array | { refusal: string }> {
  return async (url, account) => {
    const prefix = pattern.replaceAll('{account}', account);
    const [, Bucket = '', Key = ''] = S3_URL.exec(url) ?? [];
    if (!url.startsWith(prefix)) return { refusal: `xml_s3 must start with ${prefix}.` };
    if (FOLDABLE.test(Key) || Buffer.byteLength(Key) > KEY_BYTES_MAX) {
      const rule = `at most ${KEY_BYTES_MAX} bytes, with no empty, "." or ".." part, backslash or control character`;
      return { refusal: `xml_s3 must name one object by a key of ${rule}.` };
    }
    const connection = await connect();
    try {
      const bytes = await getObject(connection, { Bucket, Key }, { bytesMax });
      if (bytes === 'missing') return { refusal: 'xml_s3 names no object. Upload it before you send the event.' };
      if (bytes === 'too_large') return { refusal: `xml_s3 names an object of more than ${bytesMax} bytes.` };
      return bytes;
    } catch (error) {
      if (!isAboutTheObject(error, connection)) throw error;
      return { refusal: `xml_s3 names an object that S3 will not give: ${(error as Error).message}` };
    }
  };
}

/** Waiting would not mend these, and would hold up every event behind this one. */
function isAboutTheObject(error: unknown, { sdk }: S3Connection): boolean {
  const names = ['InvalidObjectState', 'InvalidRequest', 'KeyTooLongError', 'XMinioInvalidObjectName'];
  return error instanceof sdk.S3ServiceException && names.includes(error.name);
}
