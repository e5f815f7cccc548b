import { cloudflareTest } from '@cloudflare/vitest-plugin';
import { playwright } from '@vitest/browser-playwright';
import { defineConfig } from 'vitest/config';
import { alias } from './test/support/alias.js';
import { launchOptions } from './test/support/chromium.js';

// A file named *.test.js runs in all three runtimes; *.node.js, *.browser.js and *.workerd.js in one.
// *.slow.js needs minutes, Firefox or files from outside the repository, and runs from .ci/run.
const project = (name, suffix, test, plugins) => ({
  plugins,
  resolve: { alias },
  test: { name, include: [`test/**/*.{test,${suffix}}.js`], testTimeout: 60_000, ...test },
});

export default defineConfig({
  test: {
    projects: [
      {
        resolve: { alias },
        test: {
          name: 'slow',
          include: ['test/**/*.slow.js'],
          testTimeout: 300_000,
          hookTimeout: 120_000,
          maxConcurrency: 3,
        },
      },
      project('node', 'node', { maxConcurrency: 1000, hookTimeout: 120_000 }),
      {
        ...project('chromium', 'browser', {
          browser: {
            enabled: true,
            headless: true,
            screenshotFailures: false,
            provider: playwright({ launchOptions }),
            instances: [{ browser: 'chromium' }],
          },
        }),
        // Found late, a dependency makes Vite reload the page in the middle of a test.
        optimizeDeps: {
          include: [
            'ky',
            'valibot',
            'idb-keyval',
            'eventsource-parser',
            'http-message-sig',
            'fast-check',
          ],
        },
      },
      project('workerd', 'workerd', {}, [
        cloudflareTest({
          main: './test/support/worker.js',
          miniflare: {
            compatibilityDate: '2026-12-01',
            kvNamespaces: ['KV'],
            durableObjects: { JOURNAL: { className: 'UcpJournal', useSQLite: true } },
          },
        }),
      ]),
    ],
  },
});
