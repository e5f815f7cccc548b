import { policyOf, type Settings } from './settings.ts';

/** The code that makes a client with these settings, pays, and picks up after a reload. */
export function clientCode(settings: Settings): string {
  const overMcp = settings.transport === 'mcp';
  const policy = Object.entries(policyOf(settings)).map(([name, value]) => `${name}: ${value}`);
  const refreshes = settings.faults.some(({ reply }) => reply === 'http_401');
  const lines = [
    "import { createClient } from 'ucp-retry';",
    "import { indexedDbStore } from 'ucp-retry/indexeddb';",
    overMcp && "import { mcp } from 'ucp-retry/mcp';",
    '',
    'const ucp = createClient({',
    `  endpoint: 'https://shop.example/ucp/${overMcp ? 'mcp' : 'v1'}',`,
    "  profile: 'https://store.example/.well-known/ucp',",
    '  store: indexedDbStore(),',
    overMcp && '  transport: mcp(),',
    policy.length > 0 && `  policy: { ${policy.join(', ')} },`,
    refreshes &&
      "  auth: async (challenge) => ({\n    authorization: 'Bearer ' + (await getToken({ refresh: !!challenge })),\n  }),",
    '});',
    '',
    '// On page load: finish what a reload cut short.',
    'for (const outcome of await ucp.resume()) show(outcome);',
    '',
    '// On Pay.',
    'const outcome = await ucp.completeCheckout(checkoutId, { payment });',
    'show(outcome);',
    settings.buyer === 'new_card' &&
      "\nif (outcome.kind === 'conflict' && (await buyerConfirms())) {\n  const options = { supersede: outcome.keyHash };\n  show(await ucp.completeCheckout(checkoutId, { payment }, options));\n}",
  ];
  return lines.filter((line) => line !== false).join('\n');
}
