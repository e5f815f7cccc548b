/** How to take each safeguard out of the source, to show that the simulation notices. */
export const SAFEGUARDS = {
  'key-reuse': [
    [
      'retry/loop.ts',
      'const { key, keyHash, payloadHash } = writer ?? {};',
      'const { keyHash, payloadHash } = writer ?? {}; const key = writer && (progress.sends ? runtime.uuid() : writer.key);',
    ],
  ],
  'read-before-resend': [['retry/call.ts', 'readable: !!call.id', 'readable: false && !!call.id']],
  'quiet-period': [['retry/policy.ts', 'quietMs: charges ? 15_000 : 3000', 'quietMs: 0']],
  'record-before-send': [['retry/loop.ts', 'await writer.beforeSend()', 'undefined']],
  'sticky-doubt': [
    [
      'retry/progress.ts',
      'const doubted =',
      "if (verdict.unprocessed || verdict.meaning === 'refused') progress.state = 'unsent'; const doubted =",
    ],
  ],
  lock: [
    ['stores/lease.ts', '!lease || lease.holder', 'true || lease.holder'],
    ['stores/memory.ts', 'leases.get(name) === lease', 'true'],
  ],
  'denied-copy': [['retry/loop.ts', 'runtime.resends?.()', 'false']],
  'id-check': [['protocol/classify.ts', 'body.id === (id ?? body.id)', 'true']],
  '24-hour-limit': [['retry/send.ts', 'DAY - 5 * MINUTE', '99 * DAY + MINUTE']],
  'key-derivation': [
    [
      'journal/identity.ts',
      'await derive(`key ',
      'await derive((globalThis.draws = (globalThis.draws ?? 0) + 1) + `key ',
    ],
  ],
};
