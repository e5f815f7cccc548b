// npm run simulate -- --runs N --seed S [--jobs J] [--without SAFEGUARD|each]
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { build } from 'esbuild';
import { SAFEGUARDS } from './safeguards.js';

const BATCH = 500;

function readOptions() {
  const text = (fallback) => ({ type: 'string', default: `${fallback}` });
  const { values } = parseArgs({
    options: {
      runs: text(5000),
      seed: text(1),
      jobs: text(availableParallelism()),
      without: text(''),
    },
  });
  for (const name of ['runs', 'seed', 'jobs']) {
    if (!/^\d{1,12}$/.test(values[name]) || (name !== 'seed' && !Number(values[name])))
      throw new Error(`--${name} must be a whole number above 0`);
    values[name] = Number(values[name]);
  }
  if (!['', 'each', ...Object.keys(SAFEGUARDS)].includes(values.without)) {
    throw new Error(`--without must be one of: each, ${Object.keys(SAFEGUARDS).join(', ')}`);
  }
  return values;
}

/** Bundles the real source with the simulation. A safeguard is removed here, and never in `src`. */
async function bundle(outfile, safeguard) {
  const edits = SAFEGUARDS[safeguard] ?? [];
  const remove = (builder) => {
    for (const [file, before, after] of edits) {
      builder.onLoad({ filter: new RegExp(`src.${file.replace('/', '.')}$`) }, async ({ path }) => {
        const source = await readFile(path, 'utf8');
        if (!source.includes(before)) throw new Error(`${file} no longer holds "${before}"`);
        return { contents: source.replace(before, () => after), loader: 'ts' };
      });
    }
  };
  const contents = `
    import { parentPort } from 'node:worker_threads';
    import * as jobs from './purchase.js';
    parentPort.on('message', async ([name, ...args]) => parentPort.postMessage(await jobs[name](...args)));`;
  await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    plugins: [{ name: 'remove', setup: remove }],
    ignoreAnnotations: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
}

function add(sum, part) {
  for (const [name, value] of Object.entries(part)) {
    if (typeof value === 'object') sum[name] = add(sum[name] ?? {}, value);
    else
      sum[name] = name === 'seed' ? Math.min(sum.seed ?? value, value) : (sum[name] ?? 0) + value;
  }
  return sum;
}

async function simulate({ runs, seed, jobs }, safeguard) {
  const folder = await mkdtemp(join(tmpdir(), 'ucp-retry-simulation-'));
  const file = join(folder, 'simulation.mjs');
  await bundle(file, safeguard);
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  const workers = Array.from(
    { length: Math.min(jobs, Math.ceil(runs / BATCH)) },
    () => new Worker(file, { resourceLimits }),
  );
  const ask = async (worker, ...job) => {
    worker.postMessage(job);
    return (await once(worker, 'message'))[0];
  };

  const totals = {};
  let next = seed;
  await Promise.all(
    workers.map(async (worker) => {
      while (next < seed + runs) {
        const first = next;
        next += BATCH;
        add(totals, await ask(worker, 'playSeeds', first, Math.min(BATCH, seed + runs - first)));
      }
    }),
  );
  const failures = [];
  for (const [check, found] of Object.entries(totals.checks))
    failures.push({ ...(await ask(workers[0], 'shrink', found.seed, check)), runs: found.runs });
  await Promise.all(workers.map((worker) => worker.terminate()));
  await rm(folder, { recursive: true });
  return { totals, failures };
}

async function report({ totals, failures }) {
  for (const failure of failures) {
    const { check, runs, seed, detail, plan } = failure;
    const file = join(tmpdir(), `ucp-retry-trace-${seed}-${check.replace(/\W+/g, '-')}.json`);
    await writeFile(file, JSON.stringify(failure));
    console.log(`VIOLATION "${check}" in ${runs} runs, first at --seed ${seed}: ${detail}`);
    console.log(`  shrunk plan: ${JSON.stringify(plan)}\n  trace for the playground: ${file}`);
  }
  const apart = Object.entries(totals.apart).sort();
  for (const [reason, { runs, duplicates }] of apart)
    console.log(`apart: ${runs} runs (${duplicates} charged twice) where ${reason}`);
  const { purchases, orders, calls, requests, crashes, failed } = totals;
  const outside = apart.reduce((sum, [, { runs }]) => sum + runs, 0);
  console.log(
    `${purchases} purchases, ${orders} charges, ${calls} calls, ${requests} requests, ${crashes} crashes, ${outside} counted apart, ${failed} with a violation`,
  );
  return !failed;
}

async function reportEachRemoval(options) {
  let missed = 0;
  for (const safeguard of Object.keys(SAFEGUARDS)) {
    const { failures } = await simulate(options, safeguard);
    if (!failures.length) missed++;
    const checks = failures
      .sort((a, b) => b.runs - a.runs)
      .map(({ check, runs }) => `${check} (${runs})`);
    console.log(`without ${safeguard}: ${checks.join(', ') || 'NOT CAUGHT'}`);
  }
  console.log(`${Object.keys(SAFEGUARDS).length} safeguards removed in turn, ${missed} not caught`);
  return !missed;
}

let options;
try {
  options = readOptions();
} catch ({ message }) {
  console.error(message);
  process.exit(2);
}
const passed =
  options.without === 'each'
    ? await reportEachRemoval(options)
    : await report(await simulate(options, options.without));
process.exitCode = passed ? 0 : 1;
