import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import { follow, see, stat, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();

for (const [queue, recovery] of [
  ["stream-group", /^.*has claimed [1-9]\d* messages? that another worker held\.$/],
  ["pubsub", /^.*The sweeper of \S+ has rescued 40 orders\.$/],
] as const) {
  test(`under ${queue}, a killed worker's orders are seen to arrive`, async () => {
    const settings = { FLASHGATE_QUEUE: queue };
    const server = await Server.start({ ...settings, FLASHGATE_ROLE: "api" });
    const { voucherId } = await server.createSale({ stock: 50 });
    await withPage(async (page) => {
      const [events, processes] = ["Events", "Processes"].map((name) => page.getByRole("region", { name }));
      await visit(page, server, "queues");
      await see(page, "No worker is running.");
      const doomed = server.startWorker(settings);
      const name = /process=(\S+)/.exec(await doomed.logged("listening"))![1]!;
      await see(processes!, name);
      await server.buy(voucherId, "first");

      await server.withoutMysql(async () => {
        await server.rush(voucherId, 40, "--no-wait");
        await see(stat(page, "Pending orders"), "40");
        await see(processes!.getByRole("row", { name }).getByRole("cell").nth(1), /^[1-9]\d*$/);
        await doomed.stop("SIGKILL");
      });
      await see(events!, new RegExp(`${name} has gone\\.$`));
      await see(stat(page, "Held messages"), queue === "pubsub" ? "0" : /^[1-9]\d*$/);
      await see(stat(page, "Pending orders"), "40");

      server.startWorker(settings);
      await see(events!, recovery);
      await see(stat(page, "Pending orders"), "0");
      const counts = processes!.getByRole("row").last().getByRole("cell");
      await see(counts.nth(2), "40");
      assert.equal(await counts.nth(3).innerText(), queue === "pubsub" ? "40" : "0");

      await follow(page, "Sales");
      await follow(page, "Queues");
      await see(events!, recovery);
      await page.setViewportSize({ width: 360, height: 640 });
      await see(processes!, "Written");
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    });
  });
}
