import { isObject, parseJson } from '../protocol/json.ts';
import { type Operation, type OperationName, operations } from '../protocol/operations.ts';
import type { Answer } from './documents.ts';

/** A request with its transport's envelope taken off, and the way to put one on the answer. */
export interface Decoded {
  operation: OperationName;
  id: string;
  body: unknown;
  respond(answer: Answer, headers?: Record<string, string>): Response;
}

const rows = Object.entries(operations) as [OperationName, Operation][];
const routes = rows.map(([name, { method, path }]) => ({
  name,
  method,
  pattern: new RegExp(`^/ucp/v1${path.replace('{id}', '([^/]+)')}$`),
}));

export const respondJson = ({ status, body }: Answer, headers?: Record<string, string>): Response =>
  new Response(JSON.stringify(body), {
    status,
    headers: { 'content-type': 'application/json', ...headers },
  });

export function decodeRest(method: string, path: string, text: string): Decoded | undefined {
  for (const route of routes) {
    const match = route.method === method && route.pattern.exec(path);
    if (match) {
      return {
        operation: route.name,
        id: decodeURIComponent(match[1] ?? ''),
        body: parseJson(text),
        respond: respondJson,
      };
    }
  }
}

const RPC_CODES: Record<number, number> = { 400: -32600, 422: -32602, 424: -32001, 500: -32603 };

/** A stateless MCP server that takes a bare `tools/call`. */
export function decodeMcp(text: string, asEvents: boolean): Decoded | undefined {
  const message = parseJson(text);
  if (!isObject(message) || message.method !== 'tools/call' || !isObject(message.params)) return;
  const { name, arguments: args } = message.params;
  const [operation, row] = rows.find(([, { tool }]) => tool === name) ?? [];
  if (!operation || !isObject(args)) return;

  const envelope = { jsonrpc: '2.0', id: message.id };
  return {
    operation,
    id: `${args.id ?? ''}`,
    body: row?.body && args[row.body],
    respond({ status, body }, headers) {
      if (status > 299) {
        const error = { code: RPC_CODES[status] ?? -32000, message: `HTTP ${status}`, data: body };
        return respondJson({ status, body: { ...envelope, error } }, headers);
      }
      const result = {
        structuredContent: body,
        content: [{ type: 'text', text: JSON.stringify(body) }],
      };
      if (!asEvents) return respondJson({ status: 200, body: { ...envelope, result } }, headers);
      return new Response(`event: message\ndata: ${JSON.stringify({ ...envelope, result })}\n\n`, {
        headers: { 'content-type': 'text/event-stream', ...headers },
      });
    },
  };
}
