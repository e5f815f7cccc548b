import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SUB_PATH = '/some/sub-path/';
const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};
const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Vite runs one build of a project at a time, so test files that start together take turns. */
async function buildInto(folder) {
  const vite = fromRoot('node_modules/vite/bin/vite.js');
  // Under vitest's NODE_ENV, Vite would make a development build.
  const env = { ...process.env, NODE_ENV: 'production' };
  for (;;) {
    try {
      const args = [vite, 'build', fromRoot('playground'), '--outDir', folder];
      return await promisify(execFile)(process.execPath, args, { env });
    } catch (error) {
      if (!/another Vite build/.test(error.stderr)) throw error;
      await setTimeout(500 + Math.random() * 500);
    }
  }
}

/** Builds the playground into a temporary folder, and serves it on loopback from a sub-path. */
export async function serveSite() {
  const folder = await mkdtemp(join(tmpdir(), 'playground-'));
  await buildInto(folder);

  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    const file = pathname.slice(SUB_PATH.length) || 'index.html';
    const body =
      pathname.startsWith(SUB_PATH) && (await readFile(join(folder, file)).catch(() => {}));
    if (body) response.writeHead(200, { 'content-type': TYPES[extname(file)] }).end(body);
    else response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));

  return {
    folder,
    url: `http://127.0.0.1:${server.address().port}${SUB_PATH}`,
    async close() {
      server.closeAllConnections();
      server.close();
      await rm(folder, { recursive: true });
    },
  };
}
