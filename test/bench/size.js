// What a storefront downloads: createClient with indexedDbStore, minified and gzipped.
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

// docs/benchmarks.md gives the targets, which are lower. These limits stop the size from growing.
const LIMITS = { 'with dependencies': 29_200, 'our own code': 17_000 };
const KEPT_OUT = {
  MCP: 'tools/call',
  signing: 'signature-input',
  server: 'idempotent-replayed',
  testing: 'Bouquet',
  discovery: '.well-known',
};

async function bundle(external) {
  const contents = `export { createClient } from 'ucp-retry'; export { indexedDbStore } from 'ucp-retry/indexeddb';`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    // Without the repository's tsconfig, the package's name resolves to its build.
    tsconfigRaw: {},
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    logLevel: 'error',
    external,
  });
  return outputFiles[0].text;
}

const bundles = {
  'with dependencies': await bundle([]),
  'our own code': await bundle(['ky', 'valibot', 'idb-keyval']),
};
const problems = Object.keys(KEPT_OUT)
  .filter((part) => bundles['with dependencies'].includes(KEPT_OUT[part]))
  .map((part) => `${part} code is in the bundle`);
for (const [name, text] of Object.entries(bundles)) {
  const bytes = gzipSync(text, { level: 9 }).length;
  console.log(`${name}: ${bytes} bytes (limit ${LIMITS[name]})`);
  if (bytes > LIMITS[name]) problems.push(`${name} is over its limit`);
}
if (problems.length) throw new Error(problems.join('; '));
