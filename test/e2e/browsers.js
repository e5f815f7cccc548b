import puppeteer from 'puppeteer-core';
import { bundle } from '../support/processes.js';
import { serveBusiness } from '../support/serve.js';

export const launch = (name, userDataDir) =>
  puppeteer.launch(
    name === 'firefox'
      ? { browser: name, executablePath: process.env.FIREFOX_PATH, userDataDir }
      : {
          executablePath: process.env.CHROMIUM_PATH,
          userDataDir,
          args: [
            '--disable-quic',
            '--disable-component-update',
            ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
          ],
        },
  );

let script;

/** A business that also serves the storefront page. */
export async function serveShop(options, intercept) {
  script ??= await bundle('test/e2e/page.js');
  const file = (body, type) =>
    new Response(body, { headers: { 'content-type': `${type}; charset=utf-8` } });
  return serveBusiness(options, (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/')
      return file('<!doctype html><script type="module" src="/page.js"></script>', 'text/html');
    return pathname === '/page.js' ? file(script, 'text/javascript') : intercept?.(request);
  });
}

export async function openTab(browser, url) {
  const page = await browser.newPage();
  await page.goto(url);
  return page;
}

export const completionsAt = ({ requests }) =>
  requests.filter(({ operation }) => operation === 'completeCheckout');
