import assert from "node:assert/strict";
import { test } from "node:test";
import jsQR from "jsqr";
import type { Page } from "playwright-core";
import { startBrowser } from "../support/browser";
import { button, delay, fill, follow, intercept, press, see, seeNo, stat, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

/** What a camera would read from the QR code. */
async function scanQrCode(page: Page): Promise<string | undefined> {
  const pixels = await page.getByRole("img", { name: "QR code" }).evaluate(async (svg) => {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 150, height: 150 }).getContext("2d")!;
    canvas.drawImage(image, 0, 0, 150, 150);
    return [...canvas.getImageData(0, 0, 150, 150).data];
  });
  return jsQR(Uint8ClampedArray.from(pixels), 150, 150)?.data;
}

test("a buyer buys, pays in time, keeps the voucher when it is unlisted, and uses its QR code", () =>
  withPage(async (buyer) => {
    const { shopId, voucherId } = await server.createSale({ title: "Steak", sale: { paymentWindowSeconds: 600 } });
    await visit(buyer, server, `buy/${shopId}`);
    await press(buyer, "Buy now");
    await see(buyer, "It’s yours");
    await see(buyer, /^Time to pay 00:09:\d\d/);

    const staff = await buyer.context().newPage();
    await visit(staff, server, `sales/${voucherId}`);
    await press(staff, "Mark paid");
    await fill(staff.getByRole("dialog"), { "Payment reference": "pay-1" });
    await staff.keyboard.press("Enter");
    await see(buyer, "Paid");

    await server.change(`updateVoucher(id: ${voucherId}, input: { title: "Soup" })`);
    await buyer.reload();
    await see(buyer, "Soup");
    await press(staff, "Unlist");
    await see(staff, "Unlisted");
    await buyer.reload();
    await see(buyer, "No sales right now");
    await follow(buyer, "My vouchers");
    const card = buyer.getByRole("article", { name: "Steak" });
    const code = await card.getByRole("code").innerText();
    assert.equal(await scanQrCode(buyer), code);

    await server.change(`redeemOrder(code: "${code}")`);
    await see(card, "Used");
  }));

test("open sales come before ended ones, and a paused upcoming one says so", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ title: "Later", beginsInMs: 600_000 });
    await server.createSale({ shopId, title: "Over", sale: { endsAt: new Date(Date.now() - 60_000) } });
    await visit(page, server, `buy/${shopId}`);
    await button(page, "Not started").waitFor();
    assert.deepEqual(await page.getByRole("article").getByRole("heading").allInnerTexts(), ["Later", "Over"]);
    await server.change(`updateSale(voucherId: ${voucherId}, input: { paused: true })`);
    await button(page, "Paused").waitFor();
  }));

test("a buyer enters a draw, wins it and checks it, and staff see the line", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ stock: 1, beginsInMs: 600_000, sale: { draw: {} } });
    await visit(page, server, `buy/${shopId}`);
    await press(page, "Enter the draw");
    await see(page, "You are in the draw");
    await server.change(
      `updateSale(voucherId: ${voucherId}, input: { beginsAt: "${new Date(Date.now() + 3000).toISOString()}" })`,
    );
    await see(page, "It’s yours");
    await page.getByText("Check the draw").click();
    await see(page, "The seed matches its hash. Your ticket follows from it, and is among the winning ones.");

    await intercept(page, "Mine", async (route) => {
      const honest = await (await route.fetch()).text();
      await route.fulfill({
        contentType: "application/json",
        body: honest.replace(/"seed":"\w+"/, `"seed":"${"0".repeat(64)}"`),
      });
    });
    await follow(page, "My vouchers");
    await page.getByRole("article", { name: "The line for" }).getByText("Check the draw").click();
    await see(page, "This is not the seed that was promised.");

    await visit(page, server, `sales/${voucherId}`);
    await follow(page, "Its line");
    await see(page.getByRole("row", { name: "buyer-1" }), "Won");
  }));

test("a buyer joins a waiting list, leaves it, joins again and is served", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ stock: 1, sale: { waitingList: true } });
    await server.buy(voucherId, "ada");
    await server.joinLine(voucherId, "grace");
    await visit(page, server, `buy/${shopId}`);
    await press(page, "Join the waiting list");
    await see(page, /^At most 1 ahead of you/);
    await press(page, "Leave the line");
    await press(page, "Leave");
    await see(page, "You left the line");
    await press(page, "Join the waiting list");
    await see(page, "You are in line");
    await server.change(`updateSale(voucherId: ${voucherId}, input: { stock: 3 })`);
    await see(page, "It’s yours");

    await follow(page, "My vouchers");
    await press(page.getByRole("article").first(), "Give it up");
    await press(page, "Cancel my order");
    await see(page.getByRole("article").first(), "Cancelled");
  }));

test("a refusal goes when its cause does", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale();
    await visit(page, server, `buy/${shopId}`);
    const release = await delay(page, "Seckill");
    await press(page, "Buy now");
    await server.change(`updateSale(voucherId: ${voucherId}, input: { audience: { role: "member" } })`);
    // A cause that comes and goes between two updates never reaches the page.
    await see(page, "Only for “member” accounts");
    release();
    await see(page, "This sale is for members only.");
    await server.change(`updateSale(voucherId: ${voucherId}, input: { audience: null })`);
    await seeNo(page, "This sale is for members only.");
  }));

test("an order is pending until a worker has written it, and a rejected one is never called a win", async () => {
  const api = await Server.start({ FLASHGATE_ROLE: "api" });
  const [fair, oversold] = [await api.createSale(), await api.createSale({ stock: 1 })];
  const hurry = `mutation { seckill(voucherId: ${oversold.voucherId}, awaitConfirmation: false) { outcome } }`;
  await api.request(hurry, {}, api.sign({ sub: "ada" }));
  // Redis forgets ada and keeps her message, so it admits one buyer too many.
  const partition = `flashgate:{p${Number(oversold.voucherId) % 16}}`;
  await api.redis(`DEL ${partition}:sale:${oversold.voucherId} ${partition}:unsettled`);
  await withPage(async (winner) => {
    const [loser, staff] = [await winner.context().newPage(), await winner.context().newPage()];
    for (const [page, { shopId }] of [
      [winner, fair],
      [loser, oversold],
    ] as const) {
      await visit(page, api, `buy/${shopId}`);
      await press(page, "Buy now");
      await see(page, "Confirming…");
    }
    await visit(staff, api, "sales");
    await see(stat(staff, "Backlog"), "2");

    api.startWorker();
    await see(winner, "It’s yours");
    await see(loser, "None was left after all. You owe nothing.");
    await see(stat(staff, "Backlog"), "0");
    await visit(staff, api, `sales/${oversold.voucherId}?status=REJECTED`);
    await see(staff.getByRole("row", { name: "buyer-1" }), "No unit was left");
  });
});

test("the countdown follows the server's clock, not the device's", () =>
  withPage(async (page) => {
    await page.clock.setSystemTime(Date.now() + 3 * 60 * 60 * 1000);
    await visit(page, server, "buy");
    const { shopId } = await server.createSale({ beginsInMs: 6000 });
    await visit(page, server, `buy/${shopId}`);
    await see(page.getByRole("timer"), /^Starts in 00:00:0\d/);
    assert.ok(await button(page, "Not started").isDisabled());
    await see(page.getByRole("timer"), /^Ends in 00:59/);
    await press(page, "Buy now");
    await see(page, "It’s yours");
  }));
