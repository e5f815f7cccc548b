import { readFile } from 'node:fs/promises';
import { chromium } from 'playwright';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchOptions } from '../support/chromium.js';
import { serveSite } from './site.js';

/** Serves the built page and starts Chromium for one test file. */
export function playground() {
  const env = {};
  beforeAll(async () => {
    [env.site, env.browser] = await Promise.all([serveSite(), chromium.launch(launchOptions)]);
  });
  afterAll(async () => {
    await env.browser?.close();
    await env.site?.close();
  });

  /** A fresh profile. The test fails if a page throws, or asks for anything outside the site. */
  env.newPage = async (options) => {
    const context = await env.browser.newContext({
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    const surprises = [];
    context.setDefaultTimeout(50_000);
    context.on('weberror', (error) => surprises.push(error.error().message));
    context.on('request', (request) => {
      const { pathname, origin } = new URL(request.url());
      const home = new URL(options?.baseURL ?? env.site.url);
      if (origin !== home.origin || !pathname.startsWith(home.pathname))
        surprises.push(request.url());
    });
    onTestFinished(async () => {
      await context.close();
      expect(surprises).toEqual([]);
    });
    return context.newPage();
  };

  env.open = async (query, options) => {
    const page = await env.newPage(options);
    await page.goto(`${env.site.url}#${query.includes('speed=') ? query : `${query}&speed=100`}`);
    return page;
  };
  return env;
}

export const phase = (page, name) =>
  page.locator(`[data-phase=${name}]`).waitFor({ state: 'attached' });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

export const factsIn = (scope) =>
  scope
    .locator('.facts > div')
    .evaluateAll((rows) =>
      Object.fromEntries(rows.map((row) => [...row.children].map((cell) => cell.textContent))),
    );

/** What one side's outcome card and ledger show. */
export async function shown(page, name = 'ucp-retry') {
  const side = region(page, name);
  return {
    kind: (await side.locator('.kind').allTextContents())[0],
    charges: await side.locator('.ledger li').count(),
    ...(await factsIn(side.locator('.outcome'))),
  };
}

export const shownForPlain = (page) => shown(page, 'Plain retry loop');

export async function reloadWith(page, name) {
  await Promise.all([page.waitForEvent('load'), button(page, name).click()]);
  await phase(page, 'finished');
}

export async function tabFrom(page, name) {
  const [tab] = await Promise.all([
    page.context().waitForEvent('page'),
    button(page, name).click(),
  ]);
  await phase(tab, 'finished');
  return tab;
}

export async function exported(page) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    button(page, 'Export trace').click(),
  ]);
  return JSON.parse(await readFile(await download.path(), 'utf8'));
}

/** For `expect.poll`: long enough for a busy machine. */
export const PATIENTLY = { timeout: 40_000 };
