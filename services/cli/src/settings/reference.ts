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

- The file is UTF-8. An unknown key is an error, and a relative path starts at the file's folder.
- Every value is read as text, so NIPs and tokens need no quotes. Times and sizes carry a unit: \`90s\`, \`5m\`, \`500kB\`.
- A setting marked *secret* may come from a file: add \`_FILE\` to its variable, or \`_file\` to its key. Tokens and login
  certificates are read again at each login, so they can be replaced without a restart.
`;

function rows(type: z.core.$ZodType, key: string): string[] {
  const info = settingInfo.get(type);
  if (info) {
    const fixed = type instanceof z.ZodPrefault ? `\`${type.def.defaultValue}\`` : '';
    const about = info.kind === 'secret' ? `*Secret.* ${info.about}` : info.about;
    return [`| ${info.env ? `\`${info.env}\`` : ''} | \`${key}\` | ${about} | ${info.defaultNote ?? fixed} |`];
  }
  const core = coreOf(type);
  if (core instanceof z.ZodArray) return rows(core.element, `${key}[]`);
  const shape: Record<string, z.core.$ZodType> = core instanceof z.ZodObject ? core.shape : {};
  return Object.entries(shape).flatMap(([name, child]) => rows(child, `${key}.${fileKey(name)}`));
}

/** The text of docs/settings.md. */
export function settingsReference(): string {
  const sections = Object.entries(settingsSchema.shape).map(([name, type]) => {
    const { title = name, about } = sectionInfo.get(type) ?? {};
    const table = ['| Variable | Key | Meaning | Default |', '|---|---|---|---|', ...rows(type, fileKey(name))];
    return `${[`## ${title}`, about, table.join('\n')].filter(Boolean).join('\n\n')}\n`;
  });
  return [INTRODUCTION, ...sections].join('\n');
}
