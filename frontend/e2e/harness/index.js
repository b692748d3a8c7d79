// Journeys run the built pages in Chromium against the real Go service, each in a scratch home of its own.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { App } from "./app.js";
import { dist } from "./build.js";

const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

function servePage(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  const file = join(dist, pathname === "/" ? "index.html" : pathname);
  readFile(file).then(
    (content) => response.writeHead(200, { "content-type": types[extname(file)] ?? "text/plain" }).end(content),
    () => response.writeHead(404).end(),
  );
}

export const test = base.extend({
  pagesURL: [
    async ({}, use) => {
      const server = await listen(servePage);
      await use(server.url);
      server.close();
    },
    { scope: "worker" },
  ],

  /** `await serve(handler)` runs a node:http handler on a free port until the test ends, and returns its URL. */
  serve: async ({}, use) => {
    const servers = [];
    await use(async (handler) => {
      const server = await listen(handler);
      servers.push(server);
      return server.url;
    });
    servers.forEach((server) => server.close());
  },

  app: async ({ page, pagesURL }, use, info) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    const app = new App(page, pagesURL);
    await use(app);
    const seen = [...errors];
    const log = await app.stop();
    if (log && info.status !== info.expectedStatus) console.log(log);
    expect(seen, "errors in the page").toEqual([]);
  },
});

export { expect };
