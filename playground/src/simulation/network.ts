import type { SimulatedBusiness } from 'ucp-retry/testing';
import type { Clock } from './clock.ts';
import type { ResponsePart, WireRequest } from './messages.ts';

/** The time that a message takes in each direction. */
const LATENCY_MS = 120;

/** The host's end: carries a request to the business, and its response back. */
export async function deliver(
  business: SimulatedBusiness,
  clock: Clock,
  { url, ...init }: WireRequest,
  signal: AbortSignal,
  send: (part: ResponsePart) => void,
): Promise<void> {
  try {
    await clock.sleep(LATENCY_MS);
    const response = await business
      .fetch(url, { ...init, signal })
      .finally(() => clock.sleep(LATENCY_MS));
    send({ part: 'head', status: response.status, headers: [...response.headers] });
    await response.body?.pipeTo(
      new WritableStream({ write: (bytes) => send({ part: 'chunk', bytes }) }),
    );
    send({ part: 'end' });
  } catch {
    send({ part: 'dropped' });
  }
}

export const toWire = async (request: Request): Promise<WireRequest> => ({
  url: request.url,
  method: request.method,
  headers: [...request.headers],
  body: (await request.text()) || undefined,
});

/** The page's end: puts the parts together into what `fetch` would have given. */
export function incomingResponse() {
  let receive: (part: ResponsePart) => void = () => {};
  const response = new Promise<Response>((resolve, reject) => {
    const body = new ReadableStream<Uint8Array>({
      start(stream) {
        receive = (message) => {
          if (message.part === 'head') resolve(new Response(body, message));
          else if (message.part === 'chunk') stream.enqueue(message.bytes);
          else if (message.part === 'end') stream.close();
          else {
            const error = new TypeError('Failed to fetch');
            reject(error);
            stream.error(error);
          }
        };
      },
      cancel() {
        receive = () => {};
      },
    });
  });
  return { response, receive: (part: ResponsePart) => receive(part) };
}
