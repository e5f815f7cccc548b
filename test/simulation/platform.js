// The platform under the simulated code. This module must load before ky, which probes it.
import { createHmac, hash } from 'node:crypto';

const toBuffer = (bytes) => new Uint8Array(bytes).buffer;

// WebCrypto answers from a thread pool, in an order that no seed controls.
Object.assign(crypto.subtle, {
  digest: async (_, data) => toBuffer(hash('sha256', data, 'buffer')),
  importKey: async (_, secret) => secret,
  sign: async (_, secret, data) => toBuffer(createHmac('sha256', secret).update(data).digest()),
});

// Node's fetch classes would take most of a run's time. A test checks that both give one result.
class LightHeaders extends Map {
  constructor(init) {
    super();
    for (const [name, value] of init?.[Symbol.iterator] ? init : Object.entries(init ?? {}))
      this.set(name, value);
  }
  get(name) {
    return super.get(name.toLowerCase()) ?? null;
  }
  set(name, value) {
    return super.set(name.toLowerCase(), `${value}`);
  }
}

class LightBody {
  constructor(content, headers) {
    this.content = content ?? null;
    this.headers = new LightHeaders(headers);
  }
  get body() {
    const { content } = this;
    if (content === null || content.getReader) return content;
    let rest = typeof content === 'string' ? Buffer.from(content) : content;
    const cancel = async () => {};
    const read = async () => {
      const value = rest;
      rest = undefined;
      return { done: !value, value };
    };
    return { cancel, getReader: () => ({ read, cancel }) };
  }
  async arrayBuffer() {
    return toBuffer(Buffer.from(this.content ?? ''));
  }
  async text() {
    return typeof this.content === 'string'
      ? this.content
      : Buffer.from(this.content ?? '').toString();
  }
}

class LightSignal {
  aborted = false;
  listeners = new Set();
  addEventListener(_, listener) {
    this.listeners.add(listener);
  }
  removeEventListener(_, listener) {
    this.listeners.delete(listener);
  }
  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }
  static any(signals) {
    const controller = new LightController();
    for (const signal of signals) {
      if (signal.aborted) controller.abort();
      signal.addEventListener('abort', () => controller.abort());
    }
    return controller.signal;
  }
}

const ABORTED = new Error('aborted');
class LightController {
  signal = new LightSignal();
  abort() {
    if (this.signal.aborted) return;
    Object.assign(this.signal, { aborted: true, reason: ABORTED });
    for (const listener of this.signal.listeners) listener();
  }
}

class LightRequest extends LightBody {
  constructor(url, { method = 'GET', headers, body, signal = new LightSignal() } = {}) {
    super(body, headers);
    Object.assign(this, { url: `${url}`, method, signal });
  }
}

class LightResponse extends LightBody {
  constructor(body, { status = 200, headers } = {}) {
    super(body, headers);
    Object.assign(this, { status, ok: status > 199 && status < 300 });
  }
  static json(value, init) {
    return new LightResponse(JSON.stringify(value), init);
  }
}

if (!process.env.SIMULATE_NATIVE_FETCH) {
  Error.stackTraceLimit = 3;
  Object.assign(globalThis, {
    Headers: LightHeaders,
    Request: LightRequest,
    Response: LightResponse,
    AbortController: LightController,
    AbortSignal: LightSignal,
  });
}
