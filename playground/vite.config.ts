import { defineConfig } from 'vite';
import { alias } from '../test/support/alias.js';

export default defineConfig({
  // Relative addresses, so that the build works from any sub-path.
  base: './',
  resolve: { alias },
  server: { host: '127.0.0.1' },
  preview: { host: '127.0.0.1' },
  build: { modulePreload: false },
  // Found late, a dependency makes Vite reload the page in the middle of a payment.
  optimizeDeps: { entries: ['index.html', 'src/simulation/host.ts'] },
});
