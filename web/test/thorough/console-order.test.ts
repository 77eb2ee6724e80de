import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import { button, fill, follow, loseAnswers, press, see, signIn, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("the refund dialog shows what is left as of now, and refunds once though its answer is lost", () =>
  withPage(
    async (page) => {
      const { voucherId } = await server.createSale();
      await server.codeFor(voucherId, "ada");
      const [id, dialog] = [await server.buy(voucherId, "ada"), page.getByRole("dialog")];
      await visit(page, server, `sales/${voucherId}`);
      await follow(page, id);
      await page.getByRole("heading", { name: `Order ${id}` }).waitFor();
      await press(page, "Refund");
      await see(dialog, "$19.90");
      await server.change(`refundOrder(id: "${id}", amount: "4.90", reference: "colleague")`);
      await see(dialog, "$15.00");
      await press(page, "Record refund");
      await see(dialog, "That is more than is left to refund.");

      await loseAnswers(page, "RefundOrder", 1);
      await fill(dialog, { Amount: "5", Reason: "Cold soup" });
      await press(page, "Record refund");
      await see(page.getByRole("region", { name: "History" }), "Cold soup");
      await see(page, "$9.90");
      assert.equal(await page.getByText("Money returned").count(), 2);
    },
    { provokes: /ERR_FAILED/ },
  ));

test("support finds an order by its code, gives it time and a new code, and is offered no money", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ voucher: { validity: { days: 1 } } });
    const code = await server.codeFor(voucherId, "ada");
    await visit(page, server, "orders");
    await signIn(page, await server.token("sue", "support"));
    await press(page, "Find by code");
    await fill(page, { Code: code.toLowerCase() });
    await press(page, "Open the order");
    await button(page, "Replace code").waitFor();
    assert.deepEqual(await page.getByRole("main").getByRole("button").allInnerTexts(), [
      "Give more time",
      "Replace code",
    ]);

    await press(page, "Give more time");
    await fill(page, { "Usable until": "2090-01-02T12:00", Reason: "Ill" });
    await press(page, "Extend it");
    await see(page, "Given more time");
    await see(page, /^Jan 2, 2090/);
    await press(page, "Replace code");
    await press(page, "Replace it");
    await see(page, "Code replaced");
    assert.notEqual(await server.codeFor(voucherId, "ada"), code);
  }));

test("staff extend all the codes of a sale", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ voucher: { validity: { days: 1 } } });
    await server.codeFor(voucherId, "ada");
    await visit(page, server, `sales/${voucherId}`);
    await press(page, "Extend all codes");
    await fill(page, { "Usable until": "2090-01-02T12:00" });
    await press(page, "Extend them");
    await follow(page, await server.buy(voucherId, "ada"));
    await see(page, "Given more time");
  }));
