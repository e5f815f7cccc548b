export { UcpJournal } from 'ucp-retry/durable-object';

export default { fetch: () => new Response(null, { status: 404 }) };
