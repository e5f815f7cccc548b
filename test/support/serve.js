import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { simulatedBusiness } from 'ucp-retry/testing';

/** Serves a fetch handler on loopback. A handler or a body that fails resets the connection. */
export async function serve(handler) {
  const server = createServer(async (incoming, outgoing) => {
    const gone = new AbortController();
    outgoing.on('close', () => gone.abort());
    try {
      const body = await buffer(incoming);
      const { method, headers } = incoming;
      const init = { method, headers, body: body.length ? body : null, signal: gone.signal };
      const response = await handler(new Request(origin + incoming.url, init));
      outgoing.writeHead(response.status, [...response.headers].flat());
      for await (const chunk of response.body ?? [])
        await new Promise((sent) => outgoing.write(chunk, sent));
      outgoing.end();
    } catch {
      if (!incoming.socket.destroyed) incoming.socket.resetAndDestroy();
    }
  });
  // A test's own pauses must not race the closing of an idle connection.
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** A simulated business on real sockets. `pages` answers other paths on its origin. */
export async function serveBusiness(options, pages) {
  const server = await serve((request) => pages?.(request) ?? business.fetch(request));
  const business = simulatedBusiness({ ...options, origin: server.origin });
  return { ...business, close: server.close };
}
