import { browserFlows } from './browser-flows.js';

browserFlows('chromium');
