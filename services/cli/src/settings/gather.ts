import { resolve } from 'node:path';
import { z } from 'zod';
import { coreOf, fileKey, settingInfo } from './declare.ts';
import { nearest } from './nearest.ts';

export type Env = Record<string, string | undefined>;
type Path = PropertyKey[];

type Mapping = Record<string, unknown>;
type Shape = Record<string, z.core.$ZodType>;

function isMapping(node: unknown): node is Mapping {
  return typeof node === 'object' && node !== null && !Array.isArray(node);
}

function isBlank(node: unknown): boolean {
  return node === undefined || node === null || node === '' || node === '~' || node === 'null';
}

/** Lays the variables over the file, in the shape that the declaration expects, and remembers where each came from. */
export class Gathering {
  readonly problems: string[] = [];
  readonly #labels = new Map<string, string>();
  readonly #folder: string;

  /** `folder` is where the file's relative paths start. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The name under which the user gave, or would give, this setting. */
  labelOf(path: Path): string {
    return this.#labels.get(path.join('.')) ?? (path.length === 0 ? '' : this.labelOf(path.slice(0, -1)));
  }

  gather(type: z.core.$ZodType, node: unknown, env: Env, path: Path = []): unknown {
    const core = coreOf(type);
    this.#labels.set(path.join('.'), pathInFile(path));
    if (core instanceof z.ZodArray) return this.#list(core.element, node, env, path);
    if (!(core instanceof z.ZodObject)) throw new Error(`${pathInFile(path)} is not declared as a setting`);
    if (isMapping(node) || isBlank(node))
      return this.#object(core.shape, isMapping(node) ? node : undefined, env, path);
    this.problems.push(`${pathInFile(path) || 'The file'} must hold "key: value" lines`);
    return undefined;
  }

  /** The variables describe one more item, after those of the file. */
  #list(item: z.core.$ZodType, node: unknown, env: Env, path: Path): unknown[] {
    if (!Array.isArray(node) && !isBlank(node)) {
      this.problems.push(`${pathInFile(path)} must be a list: start each item with "- "`);
    }
    const nodes: unknown[] = Array.isArray(node) ? node : [];
    const items = nodes.map((child, index) => this.gather(item, child, {}, [...path, index]) ?? {});
    const fromEnv = this.gather(item, undefined, env, [...path, items.length]);
    return fromEnv === undefined ? items : [...items, fromEnv];
  }

  #object(shape: Shape, node: Mapping | undefined, env: Env, path: Path): unknown {
    const known = keysOf(shape);
    for (const key of Object.keys(node ?? {}).filter((key) => !known.includes(key))) {
      const meant = nearest(key, known) ?? placeBelow(key, shape);
      const remedy = meant ? `Did you mean ${meant}?` : `The keys here are ${known.join(', ')}.`;
      this.problems.push(`${[pathInFile(path), key].filter(Boolean).join('.')} is not a setting. ${remedy}`);
    }
    const given = Object.entries(shape)
      .map(([name, type]) => [
        name,
        settingInfo.has(type)
          ? this.#value(type, node, env, [...path, name])
          : this.gather(type, node?.[fileKey(name)], env, [...path, name]),
      ])
      .filter(([, value]) => value !== undefined);
    return given.length === 0 ? undefined : Object.fromEntries(given);
  }

  #value(type: z.core.$ZodType, node: Mapping | undefined, env: Env, path: Path): unknown {
    const { kind, env: variable = '' } = settingInfo.get(type) ?? {};
    const key = fileKey(String(path.at(-1)));
    const secretFile = (name: unknown) => (kind === 'secret' && !isBlank(name) ? String(name) : undefined);
    const inEnv = { value: env[variable]?.trim() || undefined, file: secretFile(env[`${variable}_FILE`]?.trim()) };
    const inFile = { value: isBlank(node?.[key]) ? undefined : node?.[key], file: secretFile(node?.[`${key}_file`]) };
    const envWins = inEnv.value !== undefined || inEnv.file !== undefined || (!node && variable !== '');
    const { value, file } = envWins ? inEnv : inFile;
    const [label, suffix, folder] = envWins ? [variable, '_FILE', '.'] : [pathInFile(path), '_file', this.#folder];
    this.#labels.set(path.join('.'), file === undefined ? label : label + suffix);
    if (value !== undefined && file !== undefined) this.problems.push(`Give ${label} or ${label}${suffix}, not both`);
    if (file !== undefined) return { file: resolve(folder, file) };
    if (kind !== 'value' && typeof value === 'object') this.problems.push(`${label} must be text: put it in quotes`);
    return kind === 'path' && typeof value === 'string' ? resolve(folder, value) : value;
  }
}

function pathInFile(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${fileKey(String(step))}`));
  return steps.join('').slice(1);
}

function keysOf(shape: Shape): string[] {
  return Object.entries(shape).flatMap(([name, type]) =>
    settingInfo.get(type)?.kind === 'secret' ? [fileKey(name), `${fileKey(name)}_file`] : [fileKey(name)],
  );
}

/** For a key that was left outside its section. */
function placeBelow(key: string, shape: Shape): string | undefined {
  for (const [name, type] of Object.entries(shape)) {
    const core = coreOf(type);
    const [inner, step] = core instanceof z.ZodArray ? [coreOf(core.element), '[0].'] : [core, '.'];
    if (inner instanceof z.ZodObject && keysOf(inner.shape).includes(key)) return fileKey(name) + step + key;
  }
  return undefined;
}
