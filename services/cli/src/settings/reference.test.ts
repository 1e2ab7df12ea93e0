import { expect, test } from 'vitest';
import { settingsReference } from './reference.ts';

test('docs/settings.md is current (`npm run docs` writes it)', async () => {
  await expect(settingsReference()).toMatchFileSnapshot('../../../../docs/settings.md');
});
