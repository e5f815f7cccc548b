import { never } from './world.js';

const DROPPED = new TypeError('fetch failed');
const kindOf = (url, body) => /complete|cancel/.exec(url + body.slice(0, 140))?.[0];

/** The wire between the tabs and the business. `sends` is the judge's record of it. */
export function createNetwork(world, plan, business) {
  const sends = [];
  const faults = plan.network.map((fault) => ({ ...fault }));

  function faultFor(kind) {
    const on = kind === 'complete' || kind === 'read' ? kind : 'other';
    const fault =
      !world.calm && faults.find((candidate) => candidate.on === on && candidate.times > 0);
    if (!fault || fault.skip-- > 0) return;
    fault.times--;
    return fault;
  }

  async function reachBusiness(send, request) {
    send.arrivedAt ??= world.time;
    const response = await business.fetch(request.url, {
      method: request.method,
      headers: request.headers,
      body: send.body || null,
    });
    send.endedAt = world.time;
    if (plan.forgetsOrders)
      for (const { checkoutId } of business.ledger)
        world.timer(() => business.forget(checkoutId), 1000);
    return {
      status: response.status,
      headers: response.headers,
      text: await response.text(),
      genuine: true,
    };
  }

  function forged({ reply, retryAfter }, send) {
    if (reply === 'html') return { status: 200, text: '<html>MARKER</html>' };
    if (reply === 'wrong_id') {
      const other = { ucp: {}, id: 'chk_other', status: 'completed', order: { id: 'ord_other' } };
      const rpc = send.url.endsWith('/mcp') && {
        jsonrpc: '2.0',
        id: JSON.parse(send.body).id,
        result: { structuredContent: other },
      };
      return { status: 200, text: JSON.stringify(rpc || other) };
    }
    if (typeof reply !== 'number') return { status: 200, broken: reply };
    const now = world.runtime.now();
    const dated = {
      date: new Date(now).toUTCString(),
      'retry-after': new Date(now + 4000).toUTCString(),
    };
    const headers = retryAfter === 'date' ? dated : retryAfter ? { 'retry-after': retryAfter } : {};
    const waitMs = retryAfter === 'date' ? 4000 : Number(retryAfter || 0) * 1000;
    return { status: reply, headers, waitMs, text: '{"detail":"MARKER said no"}' };
  }

  async function travel(send, request) {
    const fault = faultFor(send.kind);
    const work = () => reachBusiness(send, request);
    await world.sleep(world.random.between(5, 60));
    // Nothing can show that a new checkout is the wrong one.
    if (!fault || (fault.reply === 'wrong_id' && send.kind === 'create')) return work();
    if (fault.reply === 'slow') return (await Promise.all([work(), world.sleep(fault.lateMs)]))[0];
    if (fault.reply === 'copy') {
      // A browser resends by itself when a kept-alive connection drops.
      send.copied = true;
      await Promise.race([work(), world.sleep(300)]);
      if (!fault.copyGets || send.kind !== 'complete') return work();
      send.copyGot = fault.copyGets;
      return forged({ ...fault, reply: fault.copyGets }, send);
    }
    if (fault.when === 'after') await work();
    if (fault.when === 'during')
      await Promise.race([work(), world.sleep(plan.business.chargeMs / 2)]);
    if (fault.when === 'late') world.timer(work, fault.lateMs);
    if (fault.reply === 'hang') return never();
    return fault.reply === 'reset' ? undefined : forged(fault, send);
  }

  const fetchFor = (tab) => async (request) => {
    const body = await request.text();
    if (!tab.step()) return never();
    const key = request.headers.get('idempotency-key');
    const isCreate =
      request.url.endsWith('/checkout-sessions') || body.includes('"create_checkout"');
    const send = {
      kind: key ? (kindOf(request.url, body) ?? (isCreate ? 'create' : 'update')) : 'read',
      url: request.url,
      body,
      key,
      requestId: request.headers.get('request-id'),
      call: Number(request.headers.get('x-call')),
      tab,
      sentAt: world.time,
      order: sends.length,
    };
    sends.push(send);

    const reply = await travel(send, request);
    await world.sleep(world.random.between(5, 60));
    await tab.wake();
    if (!reply || request.signal.aborted) throw DROPPED;
    if (!reply.broken) {
      send.reply = { ...reply, at: world.time, order: sends.length };
      return new Response(reply.text, reply);
    }
    const pull = () => (reply.broken === 'cut' ? Promise.reject(DROPPED) : never());
    return new Response(new ReadableStream({ pull }));
  };

  return { sends, fetchFor };
}
