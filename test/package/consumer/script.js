import { memoryStore } from 'ucp-retry';
import 'ucp-retry/indexeddb';
import 'ucp-retry/kv';
import 'ucp-retry/mcp';
import 'ucp-retry/server';
import 'ucp-retry/signing';
import { purchase } from './purchase.js';

console.log(await purchase(process.argv[2], memoryStore()));
