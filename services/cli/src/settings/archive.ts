import { z } from 'zod';
import { pathSetting, section, setting } from './declare.ts';
import { durationMs, httpUrl, oneOf } from './values.ts';

const asFolder = (text: string): string => text.replace(/\/*$/, '/');

const s3 = z
  .object({
    bucket: setting(
      z
        .string()
        .regex(/^[\w.-]{3,255}$/, "must be a bucket's bare name; a folder in it goes in S3_PREFIX")
        .optional(),
      { env: 'S3_BUCKET', about: 'Keeps the archive in this bucket, in place of the directory.' },
    ),
    prefix: setting(
      z
        .string()
        .regex(/^\w[\w.-]*(\/\w[\w.-]*)*\/?$/, 'must be folder names such as ksef/production')
        .transform(asFolder)
        .optional(),
      { env: 'S3_PREFIX', about: 'A folder in the bucket. Each KSeF environment needs its own.' },
    ),
    endpoint: setting(httpUrl.optional(), { env: 'S3_ENDPOINT', about: "The URL of a server other than Amazon's." }),
    region: setting(z.string().optional(), {
      env: 'S3_REGION',
      about: "The bucket's region.",
      defaultNote: '`us-east-1` with `S3_ENDPOINT`, otherwise as the AWS SDK finds it',
    }),
    encryption: setting(oneOf('aes256', 'aws:kms').optional(), {
      env: 'S3_ENCRYPTION',
      about: 'Server-side encryption: `AES256` or `aws:kms`.',
      defaultNote: "the bucket's",
    }),
    kmsKeyId: setting(z.string().optional(), { env: 'S3_KMS_KEY_ID', about: 'The key for `aws:kms`.' }),
    lockMode: setting(oneOf('governance', 'compliance').optional(), {
      env: 'S3_LOCK_MODE',
      about: 'Object Lock for each file: `governance` or `compliance`. The bucket must have Object Lock enabled.',
      defaultNote: "the bucket's",
    }),
    lockFor: setting(durationMs.optional(), {
      env: 'S3_LOCK_FOR',
      about: 'How long each file is locked, such as `2200d`. `purge` cannot remove it sooner.',
    }),
    inputPrefix: setting(
      z
        .string()
        .regex(/^s3:\/\/[\w.-]{3,255}(\/.*)?$/, 'must be a URL such as s3://bucket/folder/')
        .transform(asFolder)
        .optional(),
      {
        env: 'S3_INPUT_PREFIX',
        about:
          'Turns `xml_s3` on, for objects under this URL: `s3://bucket/folder/`. `{account}` stands for the name of the account.',
      },
    ),
  })
  .superRefine(({ encryption, kmsKeyId, lockMode, lockFor }, context) => {
    const refuse = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
    if (kmsKeyId && encryption !== 'aws:kms') refuse('encryption', 'must be aws:kms when a KMS key is named');
    if (lockMode && !lockFor) refuse('lockFor', 'is required with a lock mode');
    if (lockFor && !lockMode) refuse('lockMode', 'is required with a lock time');
  })
  .prefault({});

export const archiveSettings = section(
  'Archive',
  'See [the archive](archive.md). S3 credentials are found as the AWS SDK finds them, such as in `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.',
  z
    .object({
      dir: pathSetting({
        env: 'KSEF_ARCHIVE_DIR',
        about: "The archive's directory. Several nodes must all see the same one.",
        defaultNote: '`archive` in the data folder',
      }),
      pruneAfter: setting(durationMs.prefault('1h'), {
        env: 'KSEF_ARCHIVE_PRUNE_AFTER',
        about: "How long an archived session's accepted invoices and UPO also stay in the ledger.",
      }),
      s3,
    })
    .prefault({}),
);
