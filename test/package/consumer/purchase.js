import { createClient } from 'ucp-retry';
import { testPayment } from 'ucp-retry/testing';

export async function purchase(endpoint, store) {
  const ucp = createClient({ endpoint, profile: 'https://platform.example/ucp', store });
  const { id } = await ucp.createCheckout({ line_items: [{ item: { id: 'roses' }, quantity: 1 }] });
  const { kind, source } = await ucp.completeCheckout(id, testPayment());
  return `${kind} by ${source}`;
}
