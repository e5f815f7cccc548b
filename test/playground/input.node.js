import * as fc from 'fast-check';
import { createClient, memoryStore } from 'ucp-retry';
import { mcp } from 'ucp-retry/mcp';
import { simulatedBusiness, testPayment } from 'ucp-retry/testing';
import { describe, expect, test } from 'vitest';
import { classifyText } from '../../playground/src/input/response.ts';
import { attempt } from '../../playground/src/input/text.ts';
import { parseTrace } from '../../playground/src/input/trace.ts';
import { FIRST_SCENARIO, fromHash, toHash } from '../../playground/src/scenario/link.ts';
import { PRESETS } from '../../playground/src/scenario/presets.ts';
import { DEFAULT_SETTINGS, fault } from '../../playground/src/scenario/settings.ts';
import { clientCode } from '../../playground/src/scenario/snippet.ts';
import { episodesOf } from '../../playground/src/timeline/episodes.ts';
import { lastDecision } from '../../playground/src/timeline/trace.ts';

const BASKET = { line_items: [{ item: { id: 'roses' }, quantity: 1 }] };
const clientOf = (business, options) =>
  createClient({
    endpoint: business.endpoint,
    profile: 'https://store.example/.well-known/ucp',
    store: memoryStore(),
    ...options,
    fetch: business.fetch,
  });

describe('a pasted response', () => {
  const CLEAN = 'HTTP/1.1 429 Too Many Requests\nRetry-After: 2\n\n{"code":"slow_down"}';
  const RPC =
    '{"jsonrpc":"2.0","id":1,"result":{"structuredContent":{"ucp":{},"id":"c","status":"completed"}}}';

  test.each(
    Object.entries({
      clean: CLEAN,
      'BOM and CRLF': `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}\r\n`,
      'HTTP/2': CLEAN.replace('1.1 429 Too Many Requests', '2 429 '),
      'lower case': CLEAN.toLowerCase(),
      '100 Continue': `HTTP/1.1 100 Continue\n\n${CLEAN}`,
      'a proxy': `HTTP/1.1 200 Connection established\nProxy-Agent: x\n\n${CLEAN}`,
      'a redirect': `HTTP/1.1 307 Moved\nRetry-After: 99\n\n${CLEAN}`,
      'a retry by curl': `HTTP/1.1 503 Busy\n\n{"code":"busy"}${CLEAN}`,
      'a status line in a header': CLEAN.replace('\n', '\nX-Upstream: HTTP/1.1 200 OK\n'),
      indented: `\n${CLEAN.replace(/^/gm, '    ')}`,
      'bold names': CLEAN.replace('Retry-After', '\x1b[1mRetry-After\x1b[0m'),
      'a code fence': `\`\`\`http\n${CLEAN}\n\`\`\``,
      'no blank line': CLEAN.replace('\n\n', '\n'),
      'a folded header': CLEAN.replace(': 2', ':\n  2'),
      'a header past Latin-1': CLEAN.replace('\n', '\nX-Shop: 花屋\n'),
      'no-break spaces': CLEAN.replaceAll(' ', '\u00a0'),
    }),
  )('%s', (_, text) => {
    expect(classifyText(text).verdict).toMatchObject({
      meaning: 'throttled',
      code: 'slow_down',
      retryAfterMs: 2000,
    });
  });

  test.each(
    Object.entries({
      bare: RPC,
      'in a 200': `HTTP/2 200\n\n${RPC}`,
      'a bare event stream': `: ping\n\nevent: message\ndata: ${RPC}`,
      'an event stream in a 200': `HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: ${RPC}\r\n\r\n`,
    }),
  )('MCP, %s', (_, text) => {
    expect(classifyText(text)).toMatchObject({ transport: 'MCP', verdict: { kind: 'success' } });
  });

  test('is judged by the chosen operation and status', () => {
    expect(classifyText('{}', 'completeCheckout', 502).verdict.kind).toBe('unknown');
    expect(classifyText('{}', 'getCheckout', 502).verdict.kind).toBe('unavailable');
  });

  test('with a cut body is in doubt, and says why', () => {
    const { verdict, bodyProblem } = classifyText('HTTP/2 200\n\n{"ucp":');
    expect(verdict.kind).toBe('unknown');
    expect(bodyProblem).toContain('not valid JSON');
  });

  test.each([
    ['is empty', ' \n'],
    ['not valid JSON', '{"ucp":'],
    ['curl -v', '* Connected\n< HTTP/2 200'],
    ['is a request', 'POST /x HTTP/1.1'],
    ['starts on line 2', `$ curl -i x\n${CLEAN}`],
    ['last status is 100', 'HTTP/1.1 100 Continue'],
    ['Line 2 is not a header', 'HTTP/2 200\noops'],
    ['blank lines between the headers', CLEAN.replaceAll('\n', '\n\n')],
    ['UTF-16', 'H\0T\0'],
    ['limit of 1000 lines', `HTTP/2 200\n${'a: b\n'.repeat(1001)}`],
    ['limit of 2 MB', 'x'.repeat(2_000_001)],
  ])('is refused: %s', (cause, text) => {
    expect(() => classifyText(text)).toThrow(cause);
  });
});

describe('a trace', async () => {
  const business = simulatedBusiness();
  const client = clientOf(business);
  const created = await client.createCheckout(BASKET);
  business.script({ reply: 'reset', when: 'after' });
  const paid = await client.completeCheckout(created.id, testPayment());
  const events = [...created.trace, ...paid.trace];
  const json = JSON.stringify;

  test.each(
    Object.entries({
      'an array of events': json(events),
      'an array of outcomes': json([created, paid]),
      'an event a line': `\uFEFF${events.map((event) => json(event)).join('\r\n')}\r\n\r\n`,
      'an outcome a line': `${json(created)}\n${json(paid)}`,
      'events and then their outcomes': json([...events, created, paid]),
      'a run with extra fields': json({
        seed: 1,
        events: events.map((event) => ({ ...event, pod: 'a' })),
      }),
      'nulls for absent fields': json({
        events: events.map((event) => ({ code: null, ...event })),
        ledger: null,
      }),
    }),
  )('is read from %s', (_, text) => {
    expect(parseTrace(text).events).toEqual(events);
  });

  test('is read from one outcome, and shows the status that its replies held', () => {
    const [{ steps }] = episodesOf(parseTrace(json(paid)));
    expect(steps.filter(({ lane }) => lane === 'business').map(({ result }) => result)).toEqual([
      'completed',
    ]);
  });

  test('has no outcome when its last call was cut off', () => {
    expect(lastDecision({ events }).operation).toBe('completeCheckout');
    expect(lastDecision({ events: events.slice(0, -1) })).toBeUndefined();
  });

  test('joins the business’s record to its sends', () => {
    const { ledger, requests } = business;
    const [{ steps }] = episodesOf(parseTrace(json({ events, ledger, requests })));
    const send = paid.trace.find(({ type }) => type === 'send');
    expect(
      steps.filter(({ requestId }) => requestId === send.requestId).map(({ kind }) => kind),
    ).toEqual(['send', 'work', 'charge']);
  });

  test.each([
    ['holds no events', '[]'],
    ['The trace is not valid JSON', json(events).slice(0, -9)],
    ['Line 2 is not valid JSON', `${json(events[0])}\n{`],
    ['Event 1 must be an object', '[3]'],
    ['Event 1: “at” is “noon”, but expected number', json({ ...events[0], at: 'noon' })],
    ['looks like seconds', json({ ...events[0], at: 1_798_911_139 })],
    [
      '“type” is “click”, but expected start, refresh, store',
      json({ ...events[0], type: 'click' }),
    ],
    ['“ledger” must be an array', json({ events, ledger: {} })],
    ['Charge 1 has no “checkoutId”', json({ events, ledger: [{}] })],
    ['5001 events, and the limit is 5000', json(Array(5001).fill(events[0]))],
  ])('is refused: %s', (cause, text) => {
    expect(() => parseTrace(text)).toThrow(cause);
  });

  test('with any value in any field is drawn or refused, and never crashes', () => {
    const fields = [...new Set(events.flatMap(Object.keys))];
    const index = fc.nat(events.length - 1);
    fc.assert(
      fc.property(index, fc.constantFrom(...fields), fc.jsonValue(), (at, field, value) => {
        const text = json(events.with(at, { ...events[at], [field]: value }));
        const { value: episodes, problem } = attempt(() => episodesOf(parseTrace(text)));
        expect(problem ?? episodes).not.toHaveLength(0);
      }),
      { numRuns: 500 },
    );
  });
});

describe('a link', () => {
  test('carries any scenario’s settings, as edits to another', () => {
    for (const { settings } of PRESETS) {
      const scenario = { ...FIRST_SCENARIO, settings, speed: 16 };
      expect(fromHash(toHash(scenario))).toEqual(scenario);
    }
  });

  test.each([
    ['no scenario named “nope”', '#scenario=nope'],
    ['no setting named “__proto__”', '#__proto__=1'],
    ['maxAttempts is “1e9”, but must be a whole number from 1 to 20', '#maxAttempts=1e9'],
    ['In fault 2, the reply is “boom”', '#faults=reset,boom'],
    ['more than 12 faults', `#faults=${Array(13).fill('reset')}`],
    ['longer than 2000 characters', `#${'x'.repeat(2000)}`],
  ])('is refused: %s', (cause, hash) => {
    expect(() => fromHash(hash)).toThrow(cause);
  });
});

test.each(['rest', 'mcp'])(
  'the client code for %s runs, and places one order',
  async (transport) => {
    const business = simulatedBusiness();
    const { id } = await clientOf(business).createCheckout(BASKET);
    business.script({ reply: 401 });
    const faults = [fault('http_401')];
    const code = clientCode({
      ...DEFAULT_SETTINGS,
      transport,
      faults,
      buyer: 'new_card',
      quietMs: 1,
    });
    const kinds = [];
    const scope = {
      createClient: (options) => clientOf(business, options),
      indexedDbStore: memoryStore,
      mcp,
      checkoutId: id,
      payment: testPayment().payment,
      getToken: () => 'token',
      show: ({ kind }) => kinds.push(kind),
    };
    const body = code.replace(/^import .*/gm, '');
    await new Function(...Object.keys(scope), `return (async () => {${body}})()`)(
      ...Object.values(scope),
    );
    expect(kinds).toEqual(['success']);
    expect(business.ledger).toHaveLength(1);
  },
);
