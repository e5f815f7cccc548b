// Runs a command with the tools that it needs: node test/toolchain.js [--browser] [--firefox] command…
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const root = resolve(import.meta.dirname, '..');
const env = {
  ...process.env,
  // Wrangler and Miniflare stay offline.
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
};
const path = [join(root, 'node_modules/.bin'), ...env.PATH.split(delimiter)];

const onPath = (...names) =>
  names.flatMap((name) => path.map((folder) => join(folder, name))).find(existsSync);
const succeeds = (command, ...args) =>
  spawnSync(command, args, { stdio: 'inherit', env: { ...env, DEBIAN_FRONTEND: 'noninteractive' } })
    .status === 0;
const aptInstall = (name) =>
  process.getuid?.() === 0 &&
  onPath('apt-get') &&
  succeeds('apt-get', 'update', '-qq') &&
  succeeds('apt-get', 'install', '-y', '-qq', '--no-install-recommends', name);

function fail(message) {
  console.error(message);
  process.exit(1);
}

function provideNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  // The test tools need 22, and running TypeScript directly needs 22.18.
  if (major > 22 || (major === 22 && minor >= 18)) return;
  const prefix = join(root, 'node_modules/.cache/node24');
  const install = [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    'nodejs=24',
  ];
  if (
    !existsSync(join(prefix, 'bin/node')) &&
    !(onPath('micromamba') && succeeds('micromamba', ...install))
  ) {
    fail(
      `Node ${process.versions.node} is too old for the test tools. Install Node 24 (https://nodejs.org), or micromamba so that this script can.`,
    );
  }
  path.unshift(join(prefix, 'bin'));
}

async function provideChromium() {
  const { chromium } = await import('playwright');
  const find = () =>
    env.CHROMIUM_PATH ||
    onPath('chromium', 'chromium-browser', 'google-chrome') ||
    [
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      chromium.executablePath(),
    ].find(existsSync);
  if (!find() && !aptInstall('chromium')) succeeds(onPath('playwright'), 'install', 'chromium');
  env.CHROMIUM_PATH = find() ?? '';
  if (!existsSync(env.CHROMIUM_PATH)) {
    fail(
      'Chromium was not found. Install it (on Debian: sudo apt-get install chromium), or set CHROMIUM_PATH to its executable.',
    );
  }
}

function provideFirefox() {
  const find = () => env.FIREFOX_PATH || onPath('firefox-esr', 'firefox');
  if (!find()) aptInstall('firefox-esr');
  env.FIREFOX_PATH = find() ?? '';
  if (!existsSync(env.FIREFOX_PATH)) {
    fail(
      'Firefox was not found. Install it (on Debian: sudo apt-get install firefox-esr), or set FIREFOX_PATH to its executable.',
    );
  }
}

const args = process.argv.slice(2);
provideNode();
while (args[0]?.startsWith('--'))
  await (args.shift() === '--firefox' ? provideFirefox() : provideChromium());

const child = spawn(onPath(args[0]) ?? args[0], args.slice(1), {
  stdio: 'inherit',
  env: { ...env, PATH: path.join(delimiter) },
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
child.on('exit', (code) => process.exit(code ?? 1));
