import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{libs,services}/*/src/**/*.test.ts', 'test/{e2e,simulation}/**/*.test.ts'],
    globalSetup: ['test/build-once.ts'],
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
