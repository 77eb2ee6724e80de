import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "./support/server";

interface Drawn {
  voucher: { sale: { sold: number; draw: { seed: string | null; seedHash: string } } };
  orders: { nodes: { buyerId: string }[] };
}

const DRAWN = `query ($id: ID!) {
  voucher(id: $id) { sale { sold draw { seed seedHash } } }
  orders(filter: { voucherId: $id }) { nodes { buyerId } }
}`;

test("the docs' program names a draw's winners", { timeout: 120_000 }, async () => {
  const server = await Server.start();
  const { drawId: id } = (await (await fetch(`${server.url}/session.json`)).json()) as { drawId: string };
  const buyers = ["张三", ...Array.from({ length: 14 }, (_, number) => `buyer-${String(number)}`)];
  for (const buyer of buyers) {
    await server.request("mutation ($id: ID!) { joinLine(voucherId: $id) { outcome } }", { id }, await server.token(buyer));
  }
  const move = "mutation ($id: ID!, $at: DateTime!) { updateSale(voucherId: $id, input: { beginsAt: $at }) { __typename } }";
  await server.request(move, { id, at: new Date(Date.now() + 3000) });

  let drawn = await server.request<Drawn>(DRAWN, { id });
  while (drawn.voucher.sale.sold < 10 || drawn.orders.nodes.length < 10 || drawn.voucher.sale.draw.seed === null) {
    await sleep(100);
    drawn = await server.request<Drawn>(DRAWN, { id });
  }

  const docs = await readFile(new URL("../../docs/fair-sales.md", import.meta.url), "utf8");
  const program = /```js\n(.*?)```/s.exec(docs)?.[1] ?? "";
  const { seed, seedHash } = drawn.voucher.sale.draw;
  const printed = execFileSync(process.execPath, ["--input-type=module", `--eval=${program}`, seed, seedHash, "10"], {
    input: `${buyers.join("\r\n")}\r\n`,
    encoding: "utf8",
  });
  assert.deepEqual(printed.trim().split("\n"), drawn.orders.nodes.map((order) => order.buyerId).toReversed());
});
