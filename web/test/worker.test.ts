import assert from "node:assert/strict";
import { test } from "node:test";
import { print } from "graphql";
import { FOLLOW } from "./support/purchase";
import { Server } from "./support/server";
import { openSocket } from "./support/socket";

const server = await Server.start({ FLASHGATE_ROLE: "api" });

test("graphql-ws hears PENDING, then CONFIRMED from a separate worker", { timeout: 30_000 }, async () => {
  const { voucherId } = await server.createSale();
  const token = await server.token("patient");
  const hurried = "mutation ($voucherId: ID!) { seckill(voucherId: $voucherId, awaitConfirmation: false) { order { id } } }";
  const { seckill } = await server.request<{ seckill: { order: { id: string } } }>(hurried, { voucherId }, token);
  const { id } = seckill.order;

  const updates = openSocket(server, token).iterate({ query: print(FOLLOW), variables: { id } });
  assert.deepEqual((await updates.next()).value, { data: { orderUpdated: { id, status: "PENDING" } } });

  server.startWorker();
  assert.deepEqual((await updates.next()).value, { data: { orderUpdated: { id, status: "CONFIRMED" } } });
  await updates.return?.();
});
