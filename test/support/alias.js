import { fileURLToPath } from 'node:url';
import tsconfig from '../../tsconfig.json' with { type: 'json' };

/** Points the package's public entry points at their sources, for Vite. */
export const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(`../../${source}`, import.meta.url)),
}));
