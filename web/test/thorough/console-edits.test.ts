import assert from "node:assert/strict";
import { test } from "node:test";

import { startBrowser } from "../support/browser";
import {
  button,
  field,
  fill,
  intercept,
  loseAnswers,
  press,
  problemBeside,
  see,
  seeNo,
  stat,
  visit,
} from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

const LOST = { provokes: /ERR_FAILED/ };

test("ending the waiting list warns of those who lose their places", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 1, sale: { waitingList: true } });
    await server.buy(voucherId, "ada");
    for (const sub of ["grace", "edsger"]) await server.joinLine(voucherId, sub);
    await visit(page, server, `sales/${voucherId}/sale`);
    await field(page, "Waiting list").uncheck();
    await press(page, "Review");
    await see(page, "The 2 buyers who wait lose their places for good.");
  }));

test("a slip whose answer was lost is put right by typing the old value", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ beginsInMs: 600_000 });
    await visit(page, server, `sales/${voucherId}/voucher`);
    const mend = await loseAnswers(page, "UpdateVoucher");
    await fill(page, { Price: "1.99" });
    await press(page, "Save");
    await see(page, /may or may not have been done/);
    mend();
    await fill(page, { Price: "19.90" });
    await press(page, "Save");
    await page.getByRole("region", { name: "Terms" }).waitFor();
    assert.deepEqual(await server.voucher(voucherId, "price { amount }"), { price: { amount: "19.90" } });
  }, LOST));

test("two people's changes to one validity both hold", () =>
  withPage(
    async (page) => {
      const { voucherId } = await server.createSale({ voucher: { validity: { days: 7 } } });
      await visit(page, server, `sales/${voucherId}/voucher`);
      await fill(page, { "Usable until": "2040-01-01T00:00" });
      await server.change(`updateVoucher(id: ${voucherId}, input: { validity: { days: 30 } })`);
      await press(page, "Save");
      await page.getByRole("region", { name: "Terms" }).waitFor();
      assert.deepEqual(await server.voucher(voucherId, "validity { days until }"), {
        validity: { days: 30, until: "2040-01-01T00:00:00Z" },
      });
    },
    { timezoneId: "UTC" },
  ));

test("a stock grouped by four digits is asked about", () =>
  withPage(async (page) => {
    await visit(page, server, `sales/${(await server.createSale()).voucherId}`);
    await press(page, "Restock");
    await fill(page, { "Total stock": "1,0000" });
    await press(page, "Set stock");
    assert.equal(await problemBeside(page, "Total stock"), "Do you mean 10000 or 1? Write it that way.");
  }));

test("cancelled orders sell nothing out, and a restock leaves a true time", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    for (let number = 0; number < 10; number++) {
      const id = await server.buy(voucherId, `early-${number}`);
      if (number < 6) await server.change(`cancelOrder(id: "${id}")`);
    }
    await visit(page, server, `sales/${voucherId}`);
    await page.getByRole("img", { name: /^4 sold in/ }).waitFor();
    assert.equal(await stat(page, "Time to sell out").innerText(), "–");

    await server.rush(voucherId, 20);
    await see(stat(page, "Time to sell out"), /\d s$/);
    const time = await stat(page, "Time to sell out").innerText();
    await server.change(`updateSale(voucherId: ${voucherId}, input: { stock: 20 })`);
    await page.reload();
    await see(stat(page, "Remaining"), "10");
    await see(stat(page, "Time to sell out"), time);
  }));

test("Pause pauses, also just after somebody else has", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await visit(page, server, `sales/${voucherId}`);
    const { x, y } = (await button(page, "Pause").boundingBox())!;
    await server.change(`updateSale(voucherId: ${voucherId}, input: { paused: true })`);
    await see(page, "Paused");
    const answered = page.waitForResponse((it) => !!it.request().postData()?.includes("mutation UpdateSale"));
    await page.mouse.click(x + 10, y + 10);
    await answered;
    assert.deepEqual(await server.voucher(voucherId, "sale { paused }"), { sale: { paused: true } });
  }));

test("a press that met an outage says what became of it, once the server is back", () =>
  withPage(async (page) => {
    await visit(page, server, `sales/${(await server.createSale()).voucherId}`);
    await see(page, "Open");
    const mends = [];
    for (const operation of ["UpdateSale", "ManagedVoucher"])
      mends.push(await intercept(page, operation, (route) => route.abort()));
    await press(page, "Pause");
    await see(page, /may or may not have been done/);
    for (const mend of mends) mend();
    await see(page, "That did not go through. Try again.");
    await seeNo(page, /cannot be reached/);
  }, LOST));
