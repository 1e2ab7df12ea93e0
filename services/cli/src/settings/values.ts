import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { z } from 'zod';

/** A number with a unit, given back in the smallest unit. */
function quantity(units: Record<string, number>, example: string) {
  return z.string().transform((text, context) => {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.toLowerCase()) ?? [];
    const value = Math.round(Number(amount) * (units[unit] ?? Number.NaN));
    if (Number.isSafeInteger(value)) return value;
    context.issues.push({ code: 'custom', input: text, message: `must be ${example}, not "${text}"` });
    return z.NEVER;
  });
}

export const durationMs = quantity(
  { ms: 1, s: 1000, m: 60_000, min: 60_000, h: HOUR_MS, d: DAY_MS },
  'a time with its unit, such as 500ms, 90s, 5m, 2h or 30d',
);

export const sizeBytes = quantity(
  { '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
  'a size, such as 500kB or 20MB',
);

/** A default from the code, as a user would write it. */
export function durationText(ms: number): string {
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}

export function sizeText(bytes: number): string {
  return bytes % 1e6 === 0 ? `${bytes / 1e6}MB` : `${bytes / 1e3}kB`;
}

export function integer(min: number, max: number): z.ZodType<number, string> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
}

export const flag = z.stringbool({ error: 'must be true or false' });

export function oneOf<const T extends readonly [string, ...string[]]>(...names: T): z.ZodType<T[number], string> {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(names, `must be one of ${names.join(', ')}`));
}

/** Items between commas, or a YAML list. */
export const textList = z
  .union([z.string().transform((text) => text.split(',')), z.array(z.string())], 'must be a list of text')
  .transform((items) => items.map((item) => item.trim()).filter((item) => item !== ''));

export const exactHttpUrl = z.url({
  protocol: /^https?$/,
  error: 'must be a URL that starts with http:// or https://',
  abort: true,
});

/** With no slash at its end. */
export const httpUrl = exactHttpUrl.transform((url) => url.replace(/\/+$/, ''));
