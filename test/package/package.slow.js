// The package as a user gets it: packed or cloned, and installed outside the repository.
import { execFile } from 'node:child_process';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launch, openTab } from '../e2e/browsers.js';
import { bundle, scratchFolder, startWorker } from '../support/processes.js';
import { serveBusiness } from '../support/serve.js';

const ROOT = resolve(import.meta.dirname, '../..');
const PAGES = ['README.md', ...globSync('docs/*.md', { cwd: ROOT })];
const tool = (name) => join(ROOT, 'node_modules/.bin', name);
const run = (cwd, command, ...args) =>
  new Promise((done, fail) => {
    // The test runner's NODE_ENV would make Vite build for development.
    execFile(
      command,
      args,
      { cwd, env: { ...process.env, NODE_ENV: undefined } },
      (error, stdout, stderr) => (error ? fail(new Error(stdout + stderr)) : done(stdout)),
    );
  });

let scratch;
let tarball;
const appOf = (source) => join(scratch.path, source);

beforeAll(async () => {
  scratch = await scratchFolder();
  await run(ROOT, 'npm', 'pack', '--pack-destination', scratch.path);
  tarball = globSync(join(scratch.path, '*.tgz'))[0];
  for (const [source, spec] of [
    ['tarball', tarball],
    ['git', `git+${pathToFileURL(ROOT)}`],
  ]) {
    await cp(join(import.meta.dirname, 'consumer'), appOf(source), { recursive: true });
    await writeFile(join(appOf(source), 'package.json'), '{ "type": "module" }');
    await run(appOf(source), 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', spec);
  }
}, 900_000);
afterAll(() => scratch.remove());

test('the tarball passes publint and are-the-types-wrong', async () => {
  expect(await run(ROOT, tool('publint'), 'run', tarball, '--strict')).toMatch(/All good/);
  expect(await run(ROOT, tool('attw'), tarball, '--profile', 'esm-only')).toMatch(
    /ucp-retry\/testing/,
  );
});

describe.each(['tarball', 'git'])(
  'installed from the %s, it completes a checkout whose reply is lost',
  (source) => {
    async function expectOneOrder(purchase, pages) {
      const business = await serveBusiness({ temper: 'rerun' }, pages);
      onTestFinished(business.close);
      business.script({ when: 'after', reply: 'cut' });
      expect([await purchase(business), business.ledger.length]).toEqual(['success by read', 1]);
    }

    test('in a Node script', () =>
      expectOneOrder(async ({ endpoint }) =>
        (await run(appOf(source), 'node', 'script.js', endpoint)).trim(),
      ));

    test('in a Worker', () =>
      expectOneOrder(async ({ endpoint }) => {
        const worker = await startWorker({
          script: await bundle(join(appOf(source), 'worker.js')),
          bindings: { ENDPOINT: endpoint },
        });
        onTestFinished(worker.kill);
        return (await fetch(worker.origin)).text();
      }));

    test('in a Vite storefront', async () => {
      await run(appOf(source), tool('vite'), 'build');
      const browser = await launch('chromium');
      onTestFinished(() => browser.close());
      const pages = ({ url }) => {
        const file = join(appOf(source), 'dist', new URL(url).pathname);
        const type = { js: 'text/javascript', html: 'text/html' }[file.split('.').at(-1)];
        return type && new Response(readFileSync(file), { headers: { 'content-type': type } });
      };
      const purchase = async ({ origin }) =>
        (
          await (
            await openTab(browser, `${origin}/index.html`)
          ).waitForFunction('globalThis.result')
        ).jsonValue();
      await expectOneOrder(purchase, pages);
    });
  },
);

describe('types', () => {
  const BROWSER = { lib: ['lib.es2023.d.ts', 'lib.dom.d.ts'], types: [] };
  const WORKER = {
    lib: ['lib.es2023.d.ts'],
    types: [join(ROOT, 'node_modules/@cloudflare/workers-types')],
  };
  const compile = (files, environment) =>
    ts.createProgram([...files, join(appOf('tarball'), 'app.d.ts')], {
      strict: true,
      exactOptionalPropertyTypes: true,
      noEmit: true,
      skipLibCheck: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.NodeNext,
      paths: Object.fromEntries(
        ['@opentelemetry/api', 'vitest'].map((name) => [
          name,
          [
            ts.resolveModuleName(
              name,
              join(ROOT, 'any.ts'),
              { module: ts.ModuleKind.Preserve },
              ts.sys,
            ).resolvedModule.resolvedFileName,
          ],
        ]),
      ),
      ...environment,
    });
  const errorsIn = (program) =>
    ts
      .getPreEmitDiagnostics(program)
      .map(
        ({ file, messageText }) =>
          `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
      );

  test('a switch on kind is exhaustive and narrows', () => {
    expect(errorsIn(compile([join(appOf('tarball'), 'types.ts')], BROWSER))).toEqual([]);
  });

  test('every sample in the manual compiles', async () => {
    const files = { browser: [], worker: [] };
    await mkdir(join(appOf('tarball'), 'docs'));
    for (const page of PAGES) {
      const text = await readFile(join(ROOT, page), 'utf8');
      for (const [index, [, code]] of [...text.matchAll(/^```ts\n(.*?)^```/gms)].entries()) {
        const file = join(appOf('tarball'), `${page}.${index}.ts`);
        await writeFile(file, `${code}\nexport {};`);
        files[code.includes('ExportedHandler') ? 'worker' : 'browser'].push(file);
      }
    }
    expect(Math.min(files.browser.length, files.worker.length)).toBeGreaterThan(1);
    expect([
      ...errorsIn(compile(files.browser, BROWSER)),
      ...errorsIn(compile(files.worker, WORKER)),
    ]).toEqual([]);
  });

  test('every export has a doc comment', () => {
    const installed = join(appOf('tarball'), 'node_modules/ucp-retry');
    const { exports } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
    const entries = Object.values(exports).flatMap(({ types }) =>
      types ? join(installed, types) : [],
    );
    const program = compile(entries, BROWSER);
    const checker = program.getTypeChecker();
    const symbols = entries.flatMap((entry) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))),
    );
    expect(symbols.length).toBeGreaterThan(50);
    const bare = symbols.filter(
      (symbol) => !checker.getAliasedSymbol(symbol).getDocumentationComment(checker).length,
    );
    expect(bare.map(({ name }) => name)).toEqual([]);
  });
});

test('every link in the manual leads to a file', () => {
  const targets = PAGES.flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https:)([\w./-]+)/g)].map(
      ([, link]) => join(ROOT, dirname(page), link),
    ),
  );
  expect(targets.length).toBeGreaterThan(9);
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});
