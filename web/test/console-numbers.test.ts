import assert from "node:assert/strict";
import { test } from "node:test";
import { readNumber, writeNumber } from "../src/console/forms/numbers";
import { startBrowser } from "./support/browser";
import { field, fill, press, problemBeside, see, settled, visit } from "./support/console";
import { Server } from "./support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("a number is read in its locale, or in any way that can mean only one thing", () => {
  const readings: [string, string, string | string[] | undefined, boolean?][] = [
    ["en-US", "49.90", "49.90"],
    ["en-US", "49,90", "49.90"],
    ["en-US", "1,5", "1.5"],
    ["en-US", ".5", "0.5"],
    ["en-US", "0.125", "0.125"],
    ["en-US", "1,000", "1000"],
    ["en-US", "1.234,56", "1234.56"],
    ["en-US", "999,999,999,999,999.99", "999999999999999.99"],
    ["en-US", "1.000", ["1000", "1"]],
    ["en-US", "50.000", ["50000", "50"]],
    ["en-US", "1.250", "1.250", true],
    ["en-US", "1,250", ["1250", "1.25"], true],
    ["en-US", "1,0000", ["10000", "1"]],
    ["zh-CN", "１２，５０００", ["125000", "12.5"]],
    ["zh-CN", "1.0000", ["10000", "1"]],
    ["zh-CN", "30.2741", "30.2741", true],
    ["en-IN", "1,00,000", "100000"],
    ["de-DE", "1.000", "1000"],
    ["de-DE", "49.90", "49.90"],
    ["de-DE", "1,000", ["1000", "1"]],
    ["de-DE", "30.274", ["30274", "30,274"], true],
    ["de-CH", "1’000.50", "1000.50"],
    ["fr-FR", "\u00a01\u202f000,5 ", "1000.5"],
    ["fr-FR", "1.000", ["1000", "1"]],
    ["vi-VN", "50.000", "50000"],
    ["zh-CN", "４９。９", "49.9"],
    ["zh-CN", "１，０００", "1000"],
    ["ar-EG", "١٬٠٠٠٫٥", "1000.5"],
    ["sv-SE", "−12,5", "-12.5"],
  ];
  for (const typed of ["", "1e3", "0x10", "1,2,3", "1.2.3", "1..2", "1 5", "$5", "1万", "5.", "--1", "1,000.000,5"]) {
    readings.push(["en-US", typed, undefined]);
  }
  for (const [locale, typed, expected, fine] of readings) {
    const reading = readNumber(typed, locale, fine);
    if (typeof expected === "string") assert.deepEqual(reading, { decimal: expected }, typed);
    else assert.deepEqual(reading, expected && { either: { large: expected[0], small: expected[1] } }, typed);
  }
});

test("a field reads back what it was filled with", () => {
  for (const locale of ["en-US", "de-DE", "fr-FR", "zh-CN", "ar-EG", "fa-IR", "sv-SE", "bn-BD"]) {
    for (const decimal of ["1000", "49.50", "-120.155", "999999999999999.99"]) {
      assert.deepEqual(readNumber(writeNumber(decimal, locale), locale, true), { decimal }, locale);
    }
  }
});

const TYPISTS = {
  "de-DE": { Price: "49,50", Value: "1.000", Currency: "huf", Stock: "1.000", "Minutes to pay": "1,5" },
  "zh-CN": {
    Price: "４９。５",
    Value: "１，０００",
    Currency: "ＨＵＦ",
    Stock: " １０００ ",
    "Minutes to pay": "1。5",
  },
};

for (const [locale, texts] of Object.entries(TYPISTS)) {
  test(`a voucher typed in ${locale} goes on sale as it was meant`, () =>
    withPage(
      async (page) => {
        await visit(page, server, `setup/${await server.createShop(locale)}`);
        if (locale === "zh-CN") await press(page, "English");
        await fill(page, { Title: "Goulash", ...texts });
        await press(page, "Review");
        await press(page, "Create voucher");
        await see(page.getByRole("region", { name: "Terms" }), /49[.,]50/);
        const fields = "price { amount } value { amount currency } sale { stock paymentWindowSeconds }";
        assert.deepEqual(await server.voucher(page.url().split("/").at(-1)!, fields), {
          price: { amount: "49.50" },
          value: { amount: "1000.00", currency: "HUF" },
          sale: { stock: 1000, paymentWindowSeconds: 90 },
        });
      },
      { locale },
    ));
}

test("the form asks, explains in its own units, and warns, and Enter sells nothing", () =>
  withPage(
    async (page) => {
      const shopId = await server.createShop("Careful");
      await visit(page, server, `setup/${shopId}`);
      await fill(page, {
        Title: "Pho",
        Price: "50.000",
        Value: "abc",
        Stock: "9999999999",
        "Minutes to pay": "999999",
      });
      await press(page, "Review");
      assert.equal(await problemBeside(page, "Price"), "Do you mean 50000 or 50? Write it that way.");
      assert.match(await problemBeside(page, "Value"), /^This is not a number/);
      assert.equal(await problemBeside(page, "Stock"), "Must be at most 2,147,483,647.");
      assert.match(await problemBeside(page, "Minutes to pay"), /at most 527,040 minutes/);

      await fill(page, { Begins: "2020-01-01T08:00", Ends: "2040-03-25T02:30" });
      await fill(page, { Price: "50", Value: "5", Currency: "USD", Stock: "1", "Minutes to pay": "" });
      await page.keyboard.press("Enter");
      await see(page, "The price, $50.00, is above the value, $5.00.");
      await see(page, /^Begins: .* is in the past/);
      await see(page, /^Ends: the clocks skip 02:30 on that day, so it will be Mar 25, 2040, 3:30/);
      await settled(page);
      await page.keyboard.press("Enter");
      await press(page, "Change something");
      assert.equal(await field(page, "Title").inputValue(), "Pho");
      assert.deepEqual(await server.request(`{ vouchers(filter: { shopId: ${shopId} }) { nodes { id } } }`), {
        vouchers: { nodes: [] },
      });
    },
    { timezoneId: "Europe/Berlin" },
  ));
