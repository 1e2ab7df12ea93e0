import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ['**/*.test.ts'],
    globalSetup: ['../build-once.ts'],
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
