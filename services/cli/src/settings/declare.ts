import { z } from 'zod';
import { messageOf } from '../failure.ts';
import { readSmallText } from './small-file.ts';

export interface SettingInfo {
  /** A sentence or two of Markdown, for the reference. */
  about: string;
  env?: string;
  /** Describes a default that is worked out later; a fixed one is given with `.prefault()`. */
  defaultNote?: string;
}

/** A value that may change while we run, so it is asked for at each use. It shows nothing when logged. */
export type Secret = () => Promise<string>;

type Kind = 'value' | 'path' | 'secret';

export const settingInfo = z.registry<SettingInfo & { kind: Kind }>();
export const sectionInfo = z.registry<{ title: string; about?: string }>();

function declare<T extends z.ZodType>(type: T, info: SettingInfo, kind: Kind): T {
  const own = type.clone();
  settingInfo.add(own, { ...info, kind });
  return own;
}

/** The type is given text, whether that came from a variable or the file. Its key in the file is in snake_case. */
export function setting<T extends z.ZodType>(type: T, info: SettingInfo): T {
  return declare(type, info, 'value');
}

/** An optional absolute path. In the file, a relative one starts at the file's folder. */
export function pathSetting(info: SettingInfo): z.ZodOptional<z.ZodString> {
  return declare(z.string().optional(), info, 'path');
}

const secret = z
  .custom<string | { file: string }>()
  .transform(async (source, context): Promise<Secret> => {
    if (typeof source === 'string') return async () => source;
    const read = async () => (await readSmallText(source.file)).trim();
    await read().catch((error) => context.addIssue(`names a file that cannot be read: ${messageOf(error)}`));
    return read;
  })
  .optional();

/** An optional secret. It also answers to `NAME_FILE` and `name_file`, which name a file that holds it. */
export function secretSetting(info: SettingInfo): typeof secret {
  return declare(secret, info, 'secret');
}

/** A heading in the reference, around an object of settings or a list of such objects. Objects may nest. */
export function section<T extends z.ZodType>(title: string, about: string, type: T): T {
  sectionInfo.add(type, { title, about });
  return type;
}

/** What lies under `.optional()`, `.prefault()` and `.transform()`. */
export function coreOf(type: z.core.$ZodType): z.core.$ZodType {
  if (type instanceof z.ZodPipe) return coreOf(type.in);
  if (type instanceof z.ZodOptional || type instanceof z.ZodPrefault || type instanceof z.ZodDefault) {
    return coreOf(type.unwrap());
  }
  return type;
}

export function fileKey(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
