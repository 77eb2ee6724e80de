import assert from "node:assert/strict";
import { test } from "node:test";
import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { startBrowser } from "../support/browser";
import { button, delay, fill, follow, press, see, signIn, stat, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

async function download(page: Page): Promise<{ name: string; rows: Record<string, string>[] }> {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  const [names, ...lines] = (await readFile(await file.path(), "utf8"))
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return {
    name: file.suggestedFilename(),
    rows: lines.map((cells) => Object.fromEntries(names!.map((name, at) => [name, cells[at]!]))),
  };
}

test("a past day's report and its CSV agree, in the browser's zone", () =>
  withPage(
    async (page) => {
      const { shopId, voucherId } = await server.createSale();
      // In Shanghai, 10 March runs from 16:00 UTC on the 9th to 16:00 UTC on the 10th.
      const payments = { before: "09 15:59", first: "09 16:00", noon: "10 04:00", last: "10 15:59", after: "10 16:00" };
      for (const [buyer, time] of Object.entries(payments)) {
        await server.codeFor(voucherId, buyer);
        if (buyer === "before") await server.change(`refundOrder(id: "${await server.buy(voucherId, buyer)}")`);
        const times = `paid_at = '2026-03-${time}', updated_at = '2026-03-${buyer === "before" ? "10 08:00" : time}'`;
        await server.sql(`UPDATE orders SET ${times} WHERE voucher_id = ${voucherId} AND buyer_id = '${buyer}'`);
      }
      await server.sql("UPDATE order_journal JOIN orders ON id = order_id SET happened_at = updated_at");
      await visit(page, server, `report?shop=${shopId}`);
      await fill(page, { "First day": "2026-03-10", "Last day": "2026-03-10" });
      await see(stat(page, "Paid"), "$59.70");
      await see(stat(page, "Refunded"), "$19.90");

      const { name, rows } = await download(page);
      const thatDay = (column: string): string[] =>
        rows
          .filter((row) => row[column]!.startsWith("2026-03-10"))
          .map((row) => row.buyer_id!)
          .sort();
      assert.equal(name, "orders-2026-03-10.csv");
      assert.deepEqual(
        [rows.length, thatDay("paid_at"), thatDay("refunded_at")],
        [4, ["first", "last", "noon"], ["before"]],
      );
    },
    { timezoneId: "Asia/Shanghai" },
  ));

test("a called-off sale shows what is owed until its last page is refunded", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 12 });
    for (let number = 1; number <= 11; number++) await server.codeFor(voucherId, `payer-${number}`);
    await server.change(`redeemOrder(code: "${await server.codeFor(voucherId, "eater")}")`);
    await server.change(`cancelSale(voucherId: ${voucherId})`);
    await visit(page, server, `sales/${voucherId}`);
    await press(page, "Undo scan");
    await see(page, /^The code still cannot be used/);
    await press(page, "Go back");

    await see(page, "$218.90 is owed, for 11 paid orders.");
    await follow(page, "Orders to refund");
    await page.getByRole("row", { name: "eater" }).waitFor({ state: "detached" });
    await press(page, "Next");
    await see(page, `Reference pay-${voucherId}-payer-1`);
    await press(page, "Refund");
    await see(page.getByRole("dialog"), "$19.90");
    await see(page.getByRole("dialog"), `pay-${voucherId}-payer-1`);
    await press(page, "Record refund");
    await see(page, "$199.00 is owed, for 10 paid orders.");
    await button(page, "Refund").nth(9).waitFor();
  }));

test("a manager who takes no payments is offered none", async () => {
  const platform = await Server.start({ FLASHGATE_MANAGERS_TAKE_PAYMENTS: "off" });
  const { shopId, voucherId } = await platform.createSale();
  await platform.codeFor(voucherId, "paid");
  await platform.buy(voucherId, "unpaid");
  await withPage(async (page) => {
    const offered = async (): Promise<string[]> => {
      await visit(page, platform, `sales/${voucherId}`);
      await button(page, "Cancel").waitFor();
      return page.locator("tbody").getByRole("button").allInnerTexts();
    };
    assert.deepEqual(await offered(), ["Mark paid", "Cancel", "Refund"]);
    await signIn(page, await platform.token("mia", `manager:${shopId}`));
    assert.deepEqual(await offered(), ["Cancel"]);
  });
});

test("the pager stays in place and keeps the focus", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 18 });
    await server.rush(voucherId, 18);
    await visit(page, server, `sales/${voucherId}`);
    await page.getByRole("img", { name: /^18 sold in/ }).waitFor();
    const next = button(page, "Next");
    await next.hover();
    const place = async (): Promise<[number, boolean]> => [
      Math.round((await next.boundingBox())!.y),
      await next.evaluate((it) => it === document.activeElement),
    ];
    const [y] = await place();
    const release = await delay(page, "Orders");
    await next.click();
    await see(page, "Page 2");
    assert.deepEqual(await place(), [y, true]);
    release();
    await page.locator("tbody tr").nth(8).waitFor({ state: "detached" });
    assert.deepEqual(await place(), [y, true]);
  }));

test("a numeric reference copied from the CSV finds its order", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await server.change(
      `payOrder(id: "${await server.buy(voucherId, "ada")}", paymentReference: "4200001234567890123456")`,
    );
    await visit(page, server, `sales/${voucherId}`);
    const cell = (await download(page)).rows[0]!.payment_reference!;
    assert.match(cell, /^'/);
    await visit(page, server, `orders?reference=${encodeURIComponent(cell)}`);
    await see(page.getByRole("row", { name: "ada" }), "Paid");
  }));
