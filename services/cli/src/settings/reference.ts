import { z } from 'zod';
import { coreOf, fileKey, sectionInfo, settingInfo } from './declare.ts';
import { settingsSchema } from './schema.ts';

const INTRODUCTION = `# Settings

<!-- Generated from services/cli/src/settings by \`npm run docs\`. -->

Environment variables cover one seller. A YAML file covers everything: name it with \`--config FILE\` or \`KSEF_CONFIG\`.
A variable wins over the file, and an empty one counts as unset.

\`\`\`yaml
ksef:
  env: production
sellers:
  - nip: 1197690766
    cert_file: certs/head-office.p12
    key_password_file: /run/secrets/head-office
  - nip: PL526-587-76-35
    token_file: /run/secrets/branch-token
sending:
  batch_window: 90s
\`\`\`

- The file is UTF-8, of at most 2 MB. An unknown key is an error, and a relative path starts at the file's folder.
- Every value is read as text, so NIPs and tokens need no quotes. Times and sizes carry a unit: \`90s\`, \`5m\`, \`500kB\`.
- A setting marked _secret_ may come from a UTF-8 file of at most 1 MB: add \`_FILE\` to its variable, or \`_file\` to its
  key. Login credentials in files can be [replaced without a restart](credentials.md#replace-or-renew).
`;

const HEADINGS = ['Variable', 'Key', 'Meaning', 'Default'];

function rows(type: z.core.$ZodType, key: string): string[][] {
  const info = settingInfo.get(type);
  if (info) {
    const fixed = type instanceof z.ZodPrefault ? `\`${type.def.defaultValue}\`` : '';
    const about = info.kind === 'secret' ? `_Secret._ ${info.about}` : info.about;
    return [[info.env ? `\`${info.env}\`` : '', `\`${key}\``, about, info.defaultNote ?? fixed]];
  }
  const core = coreOf(type);
  if (core instanceof z.ZodArray) return rows(core.element, `${key}[]`);
  const shape: Record<string, z.core.$ZodType> = core instanceof z.ZodObject ? core.shape : {};
  return Object.entries(shape).flatMap(([name, child]) => rows(child, `${key}.${fileKey(name)}`));
}

/** Padded as the formatter pads it, so that lint and `npm run docs` agree. */
function table(body: string[][]): string {
  const widths = HEADINGS.map((heading, column) =>
    Math.max(heading.length, ...body.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

/** The text of docs/settings.md. */
export function settingsReference(): string {
  const sections = Object.entries(settingsSchema.shape).map(([name, type]) => {
    const { title = name, about } = sectionInfo.get(type) ?? {};
    return `${[`## ${title}`, about, table(rows(type, fileKey(name)))].filter(Boolean).join('\n\n')}\n`;
  });
  return [INTRODUCTION, ...sections].join('\n');
}
