import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { Server } from "./support/server";

async function freePort(): Promise<string> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return String(port);
}

test("the docs' receiver verifies our events with the stock library", { timeout: 120_000 }, async () => {
  const docs = await readFile(new URL("../../docs/webhooks.md", import.meta.url), "utf8");
  const program = /```js\n(.*?)```/s.exec(docs)?.[1] ?? "";
  const [old, secret] = [`whsec_${randomBytes(32).toString("base64")}`, `whsec_${randomBytes(32).toString("base64")}`];
  const PORT = await freePort();
  const env = { ...process.env, PORT, WEBHOOK_SECRET: secret };
  const receiver = spawn(process.execPath, ["--input-type=module", `--eval=${program}`], { env, cwd: import.meta.dirname });
  after(() => receiver.kill());
  const lines = createInterface(receiver.stdout)[Symbol.asyncIterator]();

  const url = `http://127.0.0.1:${PORT}/`;
  const server = await Server.start({ FLASHGATE_WEBHOOK_URL: url, FLASHGATE_WEBHOOK_SECRET: `${old},${secret}` });
  const id = await server.buy((await server.createSale()).voucherId, "张三");
  assert.equal((await lines.next()).value, `order.confirmed ${id} 张三`);
  await server.request('mutation ($id: ID!) { payOrder(id: $id, paymentReference: "1") { __typename } }', { id });
  assert.equal((await lines.next()).value, `order.paid ${id} 张三`);

  assert.equal((await fetch(url, { method: "POST", body: "{}" })).status, 400);
});
