import { defineConfig } from "vite";

export default defineConfig({
  build: {
    rolldownOptions: { input: ["console.html", "playground.html"], checks: { moduleLevelDirective: false } },
    reportCompressedSize: false,
    // GraphiQL is one large chunk, which only the playground loads.
    chunkSizeWarningLimit: 800,
  },
});
