import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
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

/** Builds the playground into a temporary folder, and serves it on loopback from a sub-path. */
export async function serveSite() {
  const folder = await mkdtemp(join(tmpdir(), 'playground-'));
  await promisify(execFile)(
    process.execPath,
    [
      fromRoot('node_modules/vite/bin/vite.js'),
      'build',
      fromRoot('playground'),
      '--outDir',
      folder,
    ],
    // Under vitest's NODE_ENV, Vite would make a development build.
    { env: { ...process.env, NODE_ENV: 'production' } },
  );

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
