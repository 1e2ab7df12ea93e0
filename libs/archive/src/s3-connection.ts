import type { S3Client } from '@aws-sdk/client-s3';

/** One HTTP exchange. The SDK's own knows nothing of `HTTPS_PROXY`, so it is given the one that every call uses. */
type Exchange = (request: {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: Uint8Array;
  timeoutMs: number;
  signal: AbortSignal;
}) => Promise<{ status: number; headers: Record<string, string | undefined>; body: AsyncIterable<Uint8Array> }>;

export interface S3Access {
  transport: Exchange;
  /** For a server other than Amazon's. */
  endpoint?: string | undefined;
  region?: string | undefined;
  /** By default, as the SDK finds them. */
  credentials?: { accessKeyId: string; secretAccessKey: string };
}

export interface S3Connection {
  sdk: typeof import('@aws-sdk/client-s3');
  client: S3Client;
}

interface SdkRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query: Record<string, string | null>;
  headers: Record<string, string>;
  body?: Uint8Array | string;
}

/** An exchange gets this long, and a second more for each 100 kB that it sends. */
const TIMEOUT_MS = 60_000;
const BYTES_PER_MS_MIN = 100;

/** The SDK takes longer to load than a small `submit` takes to run, so it is loaded at the first call. */
export function lazyConnection(access: S3Access): () => Promise<S3Connection> {
  let connection: Promise<S3Connection> | undefined;
  return () => {
    connection ??= connect(access);
    return connection;
  };
}

async function connect({ transport, endpoint, region, credentials }: S3Access): Promise<S3Connection> {
  // The pinned release runs on Node 20, and would say on standard error that later ones do not.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const sdk = await import('@aws-sdk/client-s3');
  const client = new sdk.S3Client({
    endpoint,
    credentials,
    region: region ?? (endpoint === undefined ? undefined : 'us-east-1'),
    forcePathStyle: endpoint !== undefined,
    // Not every server knows the newer checksums. Each put carries Content-MD5, and its SHA-256 is signed.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: {
      handle: (request: SdkRequest, options?: { abortSignal?: AbortSignal }) =>
        exchange(transport, request, options?.abortSignal ?? new AbortController().signal),
    },
  });
  return { sdk, client };
}

async function exchange(transport: Exchange, request: SdkRequest, signal: AbortSignal) {
  const { method, protocol, hostname, port, path, query, headers } = request;
  const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value ?? '')}`);
  const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search.length ? '?' : ''}${search.join('&')}`;
  const body = typeof request.body === 'string' ? Buffer.from(request.body) : request.body;
  const timeoutMs = TIMEOUT_MS + Math.ceil((body?.length ?? 0) / BYTES_PER_MS_MIN);
  try {
    const response = await transport({ method, url, headers, body, timeoutMs, signal });
    return { response: { statusCode: response.status, headers: response.headers, body: response.body } };
  } catch (cause) {
    signal.throwIfAborted();
    const { message, code } = cause as NodeJS.ErrnoException;
    throw Object.assign(new Error(`${hostname} cannot be reached: ${message || code}`), { $retryable: {} });
  }
}

/** The object's bytes, or why there are none. */
export async function getObject(
  { sdk, client }: S3Connection,
  object: { Bucket: string; Key: string; Range?: string | undefined },
  { bytesMax, signal }: { bytesMax: number; signal?: AbortSignal | undefined },
): Promise<Buffer | 'missing' | 'too_large'> {
  try {
    const { Body, ContentLength = 0 } = await client.send(new sdk.GetObjectCommand(object), { abortSignal: signal });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of Body as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      if (Math.max(size, ContentLength) > bytesMax) return 'too_large';
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, size);
  } catch (error) {
    if (error instanceof sdk.NoSuchKey) return 'missing';
    throw error;
  }
}
