import { payloadText } from '../protocol/payload.ts';
import type { Transport } from './transport.ts';

export const rest: Transport = {
  name: 'rest',
  connect({ origin, pathname, search }) {
    const base = origin + pathname.replace(/\/$/, '');
    return {
      encode: ({ operation: { method, path }, id = '', payload }) => ({
        method,
        url: base + path.replace('{id}', encodeURIComponent(id)) + search,
        headers: { accept: 'application/json' },
        body: payload && payloadText(payload),
      }),
    };
  },
};
