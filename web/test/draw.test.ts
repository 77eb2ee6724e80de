import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "./support/server";

interface Drawn {
  voucher: { sale: { sold: number; draw: { seed: string | null; seedHash: string } } };
  orders: { nodes: { id: string; buyerId: string }[] };
  entries: { nodes: { buyerId: string; ticket: string }[] };
}

const DRAWN = `query ($id: ID!) {
  voucher(id: $id) { sale { sold draw { seed seedHash } } }
  orders(filter: { voucherId: $id }) { nodes { id buyerId } }
  entries(voucherId: $id) { nodes { buyerId ticket } }
}`;

test("the docs' program names a draw's winners, also once one has been erased", { timeout: 120_000 }, async () => {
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
  const check = (lines: string[]): string[] => {
    const flags = ["--input-type=module", `--eval=${program}`, seed, seedHash, "10"];
    const input = `${lines.join("\r\n")}\r\n`;
    return execFileSync(process.execPath, flags, { input, encoding: "utf8", stdio: "pipe" }).trim().split("\n");
  };
  const winners = drawn.orders.nodes.toReversed();
  assert.deepEqual(check(buyers), winners.map((order) => order.buyerId));

  const [first = assert.fail("nobody has won"), ...others] = winners;
  await server.change(`cancelOrder(id: "${first.id}")`);
  await server.change(`eraseBuyer(buyerId: "${first.buyerId}")`);
  const entries = (await server.request<Drawn>(DRAWN, { id })).entries.nodes;
  const isErased = (buyer: string): boolean => buyer.startsWith("erased-");
  assert.throws(() => check(entries.map((entry) => entry.buyerId)), /Give the ticket/);
  const named = check(entries.map(({ buyerId, ticket }) => (isErased(buyerId) ? `${buyerId} ${ticket}` : buyerId)));
  assert.deepEqual(named, [entries.find((it) => isErased(it.buyerId))?.buyerId, ...others.map((it) => it.buyerId)]);
});
