import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { startBrowser } from "../support/browser";
import {
  button,
  delay,
  field,
  fill,
  follow,
  intercept,
  loseAnswers,
  press,
  see,
  signIn,
  visit,
} from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

const LOST = { provokes: /ERR_FAILED|ERR_INTERNET_DISCONNECTED/ };

/** As a scanner does: it types wherever the focus is. */
async function scan(page: Page, code: string): Promise<void> {
  await page.keyboard.type(code);
  await page.keyboard.press("Enter");
}

function verdict(page: Page, code: string): Locator {
  return page.getByRole("region", { name: "Verdicts" }).getByRole("article", { name: code });
}

/** A cashier's till, and two paid codes of its shop. */
async function openTill(page: Page, voucher: object = {}): Promise<[string, string]> {
  const { shopId, voucherId } = await server.createSale({ shop: "Chez Till", voucher });
  const codes: [string, string] = [await server.codeFor(voucherId, "ada"), await server.codeFor(voucherId, "grace")];
  await visit(page, server, "");
  await signIn(page, server.sign({ sub: "cashier", roles: [`till:${shopId}`] }));
  await see(page, "Chez Till");
  return codes;
}

test("a verdict names the code, the time and the terms, above the field, and a code works once", () =>
  withPage(
    async (page) => {
      const [code] = await openTill(page, { rules: "Weekdays.\nNo change." });
      await scan(page, "no such code");
      await see(page, "No order of this shop has that code.");
      await scan(page, code.toLowerCase());
      await see(verdict(page, code), "Redeemed");
      assert.match(await verdict(page, code).innerText(), /\d:\d\d:\d\d.*worth \$50\.00.*Weekdays\.\nNo change\./s);
      const [above, below] = [(await verdict(page, code).boundingBox())!, (await field(page, "Code").boundingBox())!];
      assert.ok(above.y + above.height <= below.y && below.y + below.height <= 450, "a keyboard takes the rest");

      await scan(page, code);
      await see(verdict(page, code), /^It was already used on/);
      assert.equal(await page.locator(".good").count(), 0);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("a code outside its validity is refused in the till's own time", () =>
  withPage(
    async (page) => {
      const [code] = await openTill(page, { validity: { from: "2040-01-01T00:00:00Z" } });
      await scan(page, code);
      await see(verdict(page, code), /^It cannot be used before Jan 1, 2040, 8:00\sAM/);
    },
    { timezoneId: "Asia/Shanghai" },
  ));

test("a scan is sent wherever the focus is", () =>
  withPage(async (page) => {
    const [a, b] = await openTill(page);
    await page.getByRole("heading", { name: "Till" }).click();
    await scan(page, a);
    await see(verdict(page, a), "Redeemed");
    await button(page, "Sign out").focus();
    await scan(page, b);
    await see(verdict(page, b), "Redeemed");
    assert.equal(await verdict(page, a).count(), 0);
  }));

test("a scan during another's delay gets a verdict of its own", () =>
  withPage(async (page) => {
    const [a] = await openTill(page);
    const release = await delay(page, "Redeem");
    await scan(page, a);
    await scan(page, "BBBB-BBBB-BBBB");
    await see(verdict(page, "BBBB"), "Not redeemed");
    await see(verdict(page, a), "Checking…");
    release();
    await see(verdict(page, a), "Redeemed");
    await see(verdict(page, "BBBB"), "Not redeemed");
  }));

test("a scan whose answers are lost is redeemed when repeated, after other scans and a reload", () =>
  withPage(async (page) => {
    const [a, b] = await openTill(page);
    const mend = await loseAnswers(page, "Redeem");
    await scan(page, a);
    await see(verdict(page, a), "No answer");
    mend();
    await scan(page, b);
    await see(verdict(page, b), "Redeemed");
    await page.reload();
    await see(page, "Chez Till");
    await scan(page, a.replaceAll("-", ""));
    await see(verdict(page, a.slice(0, 4)), "Redeemed");
    await scan(page, a);
    await see(verdict(page, a), /^It was already used on/);
  }, LOST));

test("the first scan after signing in again gets its verdict", () =>
  withPage(
    async (page) => {
      const { shopId, voucherId } = await server.createSale();
      const [a, b] = [await server.codeFor(voucherId, "ada"), await server.codeFor(voucherId, "grace")];
      const claims = { sub: "cashier", roles: [`till:${shopId}`] };
      await visit(page, server, "");
      await signIn(page, server.sign(claims));
      await field(page, "Code").waitFor();
      const stop = await intercept(page, "Redeem", (route) =>
        route.continue({
          headers: { ...route.request().headers(), authorization: `Bearer ${server.sign({ ...claims, exp: 1000 })}` },
        }),
      );
      await scan(page, a);
      await fill(page.getByRole("dialog"), { Token: server.sign({ ...claims, jti: "new" }) });
      stop();
      await page.keyboard.press("Enter");
      await page.getByRole("dialog").waitFor({ state: "detached" });
      await scan(page, b);
      await see(verdict(page, b), "Redeemed");
      await scan(page, a);
      await see(verdict(page, a), "Redeemed");
    },
    { provokes: /401/ },
  ));

test("a cashier of two branches says which this is, and the report has its takings", () =>
  withPage(async (page) => {
    const [north, south] = [await server.createShop("North"), await server.createShop("South")];
    const { shopId, voucherId } = await server.createSale({ voucher: { alsoAt: [north, south] } });
    const code = await server.codeFor(voucherId, "ada");
    await visit(page, server, "");
    await signIn(page, server.sign({ sub: "cashier", roles: [`till:${north}`, `till:${south}`] }));
    await see(page, "Choose the shop that you are in.");
    await field(page, "Shop").selectOption("South");
    await field(page, "Code").waitFor();
    await scan(page, code);
    await see(verdict(page, code), /at South$/);

    await signIn(page, server.sign({ sub: "owner", roles: [`manager:${shopId}`] }));
    await follow(page, "Report");
    assert.match(
      await page.getByRole("region", { name: "Takings by shop" }).innerText(),
      /South\s+1 redeemed\s+\$19\.90/,
    );
  }));

test("a second press of Redeem leaves the verdict alone", () =>
  withPage(async (page) => {
    const [code] = await openTill(page);
    await fill(page, { Code: code });
    await press(page, "Redeem");
    await see(verdict(page, code), "Redeemed");
    await press(page, "Redeem");
    assert.deepEqual(await page.getByRole("article").getByRole("heading").allInnerTexts(), ["Redeemed"]);
  }));
