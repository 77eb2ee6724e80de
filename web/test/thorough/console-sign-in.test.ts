import assert from "node:assert/strict";
import { after, test } from "node:test";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "playwright-core";
import { startBrowser } from "../support/browser";
import { button, fill, follow, press, problemBeside, see, signIn, stat, visit } from "../support/console";
import { Server } from "../support/server";

const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const keys = JSON.stringify({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "one", alg: "ES256" }] });
const provider = createServer((_, response) => response.end(keys)).listen(0, "127.0.0.1");
after(() => provider.close());
await once(provider, "listening");

const withPage = await startBrowser();
const server = await Server.start({
  FLASHGATE_JWKS_URL: `http://127.0.0.1:${(provider.address() as AddressInfo).port}`,
  FLASHGATE_JWT_AUDIENCE: "console",
});

const LONG_AGO = 1_600_000_000;
const REFUSED = { provokes: /401/ };

function sections(page: Page): Promise<string[]> {
  return page.getByRole("navigation", { name: "Sections" }).getByRole("link").allInnerTexts();
}

test("sign-in says what is wrong with a token", () =>
  withPage(async (page) => {
    const token = await server.token("olive", "admin");
    await page.route("**/session.json", (route) => route.fulfill({ json: {} }));
    await visit(page, server, "sales");
    const wrong = {
      hunter2: /not a token/,
      [token.replace(/[^.]+$/, "A".repeat(43))]: /not valid/,
      [server.sign({ sub: "olive", roles: ["admin"], exp: LONG_AGO })]: /has expired/,
      [server.sign({ sub: "ada" })]: /a buyer’s token/,
    };
    for (const [Token, problem] of Object.entries(wrong)) {
      await fill(page, { Token });
      await press(page, "Sign in");
      assert.match(await problemBeside(page, "Token"), problem);
    }
    await press(page, "Go on as a buyer");
    await page.getByRole("heading", { name: "Flash sales" }).waitFor();

    await follow(page, "Staff’s view");
    await fill(page, { Token: ` Bearer ${token.slice(0, 40)} ${token.slice(40)}` });
    await press(page, "Sign in");
    await see(stat(page, "Mode"), "queued");
    await page.reload();
    await see(page, "olive");
  }, REFUSED));

test("each role lands on its own view, and sees only what it may do", () =>
  withPage(async (page) => {
    const [own, other] = [await server.createSale({ title: "Ours" }), await server.createSale({ title: "Theirs" })];
    await server.change(`redeemOrder(code: "${await server.codeFor(own.voucherId, "ada")}")`);
    const roles = {
      [`till:${own.shopId}`]: ["Till"],
      payments: ["Orders", "Report"],
      [`manager:${own.shopId}`]: ["Sales", "Orders", "Report", "Set up", "Till"],
    };
    for (const [role, allowed] of Object.entries(roles)) {
      await visit(page, server, "");
      await press(page, "Sign out");
      await visit(page, server, "");
      await fill(page, { Token: server.sign({ sub: role, roles: [role] }) });
      await press(page, "Sign in");
      await page.getByRole("heading", { name: allowed[0], exact: true }).waitFor();
      assert.deepEqual(await sections(page), [...allowed, "Buyer’s view"]);
      if (role === "payments") {
        await see(page.getByRole("table"), "Redeemed");
        assert.equal(await button(page, "Undo scan").count(), 0);
      }
    }
    await see(page, "Ours");
    assert.equal(await page.getByText(/^(Theirs|Backlog)$/).count(), 0);
    await visit(page, server, `sales/${other.voucherId}`);
    await see(page, "You have no such voucher");
  }));

test("a token that expires does not discard a form", () =>
  withPage(async (page) => {
    const olive = { sub: "olive", roles: ["admin"] };
    const shopId = await server.createShop("Patient");
    await visit(page, server, `setup/${shopId}`);
    await signIn(page, server.sign(olive));
    await see(page, "olive");
    await fill(page, { Title: "Typed with care", Price: "1", Value: "2", Currency: "USD" });

    // From here on the server is shown the token as it will be.
    const expired = {
      authorization: `Bearer ${server.sign({ ...olive, exp: LONG_AGO })}`,
      "content-type": "application/json",
    };
    await page.route("**/graphql", (route) => route.continue({ headers: expired }));
    await page.getByRole("dialog", { name: "Sign in again" }).waitFor();
    await page.unroute("**/graphql");
    await fill(page, { Token: server.sign({ ...olive, renewed: true }) });
    await press(page, "Sign in");
    await press(page, "Review");
    await press(page, "Create voucher");
    await page.getByRole("heading", { name: "Typed with care" }).waitFor();
  }, REFUSED));

test("an identity provider's token signs in", () =>
  withPage(async (page) => {
    const parts = [
      { alg: "ES256", kid: "one" },
      { sub: "auth0|émile", aud: "console", roles: ["admin"], exp: Math.round(Date.now() / 1000) + 600 },
    ];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const signature = sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" });
    await visit(page, server, "");
    await signIn(page, `${signed}.${signature.toString("base64url")}`);
    await see(page, "auth0|émile");
    await see(stat(page, "Mode"), "queued");
  }));
