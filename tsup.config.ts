import { defineConfig } from 'tsup';
import tsconfig from './tsconfig.json' with { type: 'json' };

// The entry points are listed once, as the paths that tests and the playground import them by.
const entry = Object.fromEntries(
  Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => [
    name.split('/')[1] ?? 'index',
    source,
  ]),
);

export default defineConfig({
  // In files of their own, these stay out of a bundle that does not use them.
  entry: { ...entry, discover: 'src/discovery/discover.ts', correct: 'src/checkout/correct.ts' },
  format: 'esm',
  target: 'es2022',
  platform: 'neutral',
  external: ['cloudflare:workers'],
  dts: { entry },
  clean: true,
});
