import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import { field, follow, inMs, press, see, seeNo, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("a code stands under the rules that it was sold with, also once its voucher is unlisted", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ voucher: { rules: "Any day." } });
    const code = await server.codeFor(voucherId, "buyer-1");
    await server.change(`updateVoucher(id: ${voucherId}, input: { rules: "Mondays." })`);
    await visit(page, server, `voucher/${voucherId}`);
    await see(page.getByRole("status").filter({ hasText: code }), /sold with:\s+Test dinner\s+Any day\.$/);

    await server.change(`updateVoucher(id: ${voucherId}, input: { listed: false })`);
    for (const route of [`buy/${shopId}`, `voucher/${voucherId}`]) {
      await visit(page, server, route);
      await see(page, "No longer offered, but still yours");
      await see(page, code);
    }
  }));

test("the entrant of a draw that was called off is told so", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ beginsInMs: 600_000, sale: { draw: {} } });
    await visit(page, server, `voucher/${voucherId}`);
    await press(page, "Enter the draw");
    await see(page, "You are in the draw");
    await server.change(`cancelSale(voucherId: ${voucherId})`);
    await see(page, "The shop has called this sale off.");
    await page.getByText("Check the draw").click();
    assert.doesNotMatch(await page.getByRole("main").innerText(), /not drawn|None was left|Note this hash/);
  }));

test("giving an order up promises the tries that are left, and the page says why there are no more", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ title: "Twice", sale: { retries: 1 } });
    for (const [name, promise] of [
      ["Buy now", /you can make 1 more order\.$/],
      ["Buy again", /you cannot order it again\.$/],
    ] as const) {
      await visit(page, server, `voucher/${voucherId}`);
      await press(page, name);
      await see(page, "One person may have 1, so you cannot buy more.");
      await follow(page, "My vouchers");
      await press(page.getByRole("article", { name: "Twice" }).first(), "Give it up");
      await see(page, promise);
      await press(page, "Cancel my order");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }
    await visit(page, server, `voucher/${voucherId}`);
    await see(page, "You have used all your tries in this sale, so you cannot buy again.");
  }));

test("two units have one total, no more are offered than are left, and a buyer is told why the line is not for them", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 2, sale: { perBuyer: 5, waitingList: true } });
    await visit(page, server, `voucher/${voucherId}`);
    await see(page, "Quantity");
    assert.deepEqual(await field(page, "Quantity").getByRole("option").allInnerTexts(), ["1", "2"]);
    await field(page, "Quantity").selectOption("2");
    await see(page, "Total $39.80");
    await press(page, "Buy now");
    await see(page, "Pay the shop $39.80 for your 2 orders to get their codes.");
    await seeNo(page, /^Pay the shop \$19\.90/);
    await see(page, "The waiting list is only for those who have had no order in this sale.");
  }));

test("the first of eight codes turns to used, with where and when", () =>
  withPage(async (page) => {
    const free = { price: { amount: "0", currency: "USD" } };
    const { voucherId } = await server.createSale({ voucher: free, sale: { perBuyer: 8 } });
    await visit(page, server, `voucher/${voucherId}`);
    await field(page, "Quantity").selectOption("8");
    await press(page, "Buy now");
    await page.getByRole("code").nth(7).waitFor();
    await server.change(`redeemOrder(code: "${await page.getByRole("code").first().innerText()}")`);
    await see(page, /^Used \w+ \d+, \d{4}, .* at Test Kitchen$/);
  }));

test("a place in line moves up, and a win whose order is gone is no longer called one", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({
      title: "Line",
      stock: 1,
      sale: { waitingList: true, endsAt: inMs(600_000) },
    });
    await server.buy(voucherId, "ada");
    for (const buyer of ["grace", "buyer-1"]) await server.joinLine(voucherId, buyer);
    await visit(page, server, `voucher/${voucherId}`);
    await see(page, /^At most 1 ahead of you/);
    await server.change(`updateSale(voucherId: ${voucherId}, input: { stock: 2 })`);
    await see(page, /^You are next/);

    await server.change(`updateSale(voucherId: ${voucherId}, input: { stock: 3 })`);
    await see(page, "It’s yours");
    await follow(page, "My vouchers");
    const entry = page.getByRole("article", { name: "The line for Line" });
    await see(entry, "You won");
    await server.change(`cancelOrder(id: "${await server.buy(voucherId, "buyer-1")}")`);
    await see(entry, "You had won, but the order no longer stands.");
  }));
