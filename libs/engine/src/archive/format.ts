import { z } from 'zod';

const whole = z.int().nonnegative();
const text = z.string().optional();
const time = z.iso.datetime();
const mark = z.literal(true).optional();

/** A line of `manifest.jsonl`. What is null or false in the ledger is left out. */
export const entrySchema = z.object({
  id: z.string().regex(/^\d{1,16}$/),
  /** A twin has none, nor has a purged invoice. */
  file: text,
  /** 0 once purged. */
  size: whole,
  hash: z.string(),
  status: z.enum(['accepted', 'rejected', 'conflict', 'held', 'cancelled', 'twin']),
  ksef_number: text,
  accepted_at: time.optional(),
  invoicing_mode: z.enum(['online', 'offline']).optional(),
  original_session: text,
  error: z
    .object({ code: z.string(), message: z.string(), details: z.record(z.string(), z.any()).nullable() })
    .optional(),
  unresolved: mark,
  twin_of: text,
  /** It bars only its own bytes from being sent again, and not others under its number. */
  number_is_free: mark,
  seller_nip: text,
  invoice_number: text,
  kind: text,
  form: text,
  issue_date: text,
  buyer_id: text,
  has_attachment: mark,
  corrects_numbers: z.array(z.string()).optional(),
  corrects_hash: text,
  urgent: mark,
  offline: mark,
  certificate_url: text,
  client_ref: text,
  account: z.string(),
  channel: z.enum(['kafka', 'http', 'file']),
  source: text,
  input_key: text,
  received_at: time,
  settled_at: time.optional(),
});

const sessionSchema = z.object({
  id: whole,
  reference: z.string().nullable(),
  lane: z.enum(['batch', 'online']),
  form: z.string(),
  offline: z.literal([0, 1]),
  state: z.enum(['settled', 'abandoned']),
  seal_reason: z.string().nullable(),
  invoice_count: whole,
  raw_bytes: whole,
  package_bytes: whole.nullable(),
  part_count: whole.nullable(),
  ksef_status: whole.nullable(),
  failure: z.string().nullable(),
  sealed_at_ms: whole,
  opened_at_ms: whole.nullable(),
  closing_at_ms: whole.nullable(),
  closed_at_ms: whole.nullable(),
  ended_at_ms: whole,
});

/** `contents.json`. Offsets are into the compressed file. */
export const contentsSchema = z.object({
  format: z.literal(1, 'a newer release of ksef-pipeline wrote it'),
  environment: z.string(),
  context: z.string(),
  revision: whole,
  purged: z.boolean(),
  session: sessionSchema.nullable(),
  upos: z.array(
    z.object({ file: z.string(), reference: z.string(), page: whole, hash: z.string(), offset: whole, size: whole }),
  ),
  blocks: z.array(z.tuple([whole, whole, whole])),
});

export type Entry = z.infer<typeof entrySchema>;
export type Contents = z.infer<typeof contentsSchema>;
