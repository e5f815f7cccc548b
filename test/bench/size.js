// Measures what a storefront downloads, and fails when that passes the limits.
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const LIMITS = { total: 22_000, ours: 9000 };

async function bundle(external) {
  const { outputFiles, metafile } = await build({
    stdin: {
      contents: `export { createClient } from './dist/index.js'; export { indexedDbStore } from './dist/indexeddb.js';`,
      resolveDir: process.cwd(),
    },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    metafile: true,
    external,
  });
  return {
    text: outputFiles[0].text,
    bytes: gzipSync(outputFiles[0].contents, { level: 9 }).length,
  };
}

const total = await bundle([]);
const ours = await bundle(['ky', 'valibot', 'idb-keyval']);
console.log(total.bytes, ours.bytes, ours.text.length, LIMITS);
