// npm run bench [-- faults|overhead|scale [node|chromium|workerd] [part of a row's name]]
// It measures the built package, so `npm run bench` builds first.
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from 'ucp-retry';
import { launch, openTab } from '../e2e/browsers.js';
import { bundle, startWorker } from '../support/processes.js';
import { serve } from '../support/serve.js';
import { faultTable } from './faults.js';
import { crowdedRow, heapOverCalls, overheadRows } from './overhead.js';

const [part, place, only = ''] = process.argv.slice(2);
// Without the repository's tsconfig, the package's name resolves to its build.
const built = (entry) =>
  bundle(`${import.meta.dirname}/${entry}`, { tsconfigRaw: {}, logLevel: 'error' });

function print(title, [head, ...rows]) {
  console.log(`\n${title}\n`);
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
}

async function inChromium(expression) {
  const script = await built('in-browser.js');
  const server = await serve(({ url }) =>
    url.endsWith('.js')
      ? new Response(script, { headers: { 'content-type': 'text/javascript' } })
      : new Response('<script type="module" src="/bench.js"></script>', {
          headers: { 'content-type': 'text/html' },
        }),
  );
  const browser = await launch('chromium');
  try {
    const page = await openTab(browser, server.origin);
    await page.waitForFunction('globalThis.crowded');
    await page.evaluate(
      `void ${expression}.then((rows) => { globalThis.result = rows; }, (error) => { globalThis.result = \`\${error}\`; })`,
    );
    const result = await (
      await page.waitForFunction('globalThis.result', { timeout: 0, polling: 2000 })
    ).jsonValue();
    if (typeof result === 'string') throw new Error(result);
    return result;
  } finally {
    await browser.close();
    server.close();
  }
}

async function inWorkerd(path) {
  const worker = await startWorker({ script: await built('in-workerd.js') });
  return fetch(worker.origin + path)
    .then((response) => response.json())
    .finally(worker.kill);
}

async function costTable(measures) {
  const rows = [];
  for (const [runtime, measure] of Object.entries(measures)) {
    if (place && place !== runtime.toLowerCase()) continue;
    for (const row of await measure()) rows.push({ runtime, ...row });
  }
  const cell = (row) => (row ? `${row.ratio.toFixed(2)}x (${Math.round(row.ours)} µs)` : '');
  const large = ({ runtime, name }) =>
    rows.find((row) => row.lines > 1 && row.runtime === runtime && row.name === name);
  const small = rows.filter(({ lines }) => lines === 1);
  return [
    ['runtime', 'call', 'against', '1 line', '1,000 lines'],
    ...small.map((row) => [row.runtime, row.name, row.against, cell(row), cell(large(row))]),
  ];
}

if (!part || part === 'faults') print('Faults', await faultTable());

if (!part || part === 'overhead') {
  const measures = {
    Node: () => overheadRows({}, only),
    Chromium: () => inChromium(`overhead(${JSON.stringify(only)})`),
    workerd: () => inWorkerd(`/overhead?only=${encodeURIComponent(only)}`),
  };
  print('Healthy calls', await costTable(measures));
}

if (!part || part === 'scale') {
  const measures = {
    Node: async () => [await crowdedRow('memory', () => memoryStore())],
    Chromium: () => inChromium('crowded()'),
    workerd: async () => [
      ...(await inWorkerd('/crowded?store=Durable Object')),
      ...(await inWorkerd('/crowded?store=KV')),
    ],
  };
  print(
    'Many records',
    (await costTable(measures)).map((row) => row.slice(0, -1)),
  );
  const sizes = await heapOverCalls(async () => {
    // Finalizers run between collections.
    for (let pass = 0; pass < 3; pass++) await sleep(20).then(() => globalThis.gc());
    return (process.memoryUsage().heapUsed / 1e6).toFixed(1);
  });
  console.log(`\nHeap in Node after each 20,000 of 100,000 calls: ${sizes.join(', ')} MB`);
}
