import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { run, type Running, type Settings, start } from "./process";

const HOUR_MS = 60 * 60 * 1000;

interface SaleOptions {
  shop?: string;
  title?: string;
  stock?: number;
  beginsInMs?: number;
}

/** `flashgate dev` with a data folder of its own. */
export class Server {
  adminToken = "";

  private constructor(
    readonly url: string,
    private readonly config: string[],
    private readonly processes: [Running, ...Running[]],
  ) {}

  /** The server lasts until the end of the calling test, or of the file when called outside one. */
  static async start(settings: Settings = {}): Promise<Server> {
    const data = await mkdtemp(join(tmpdir(), "flashgate-web-"));
    const dev = start(["dev", "--data", data], settings);
    const processes: [Running, ...Running[]] = [dev];
    after(async () => {
      for (const running of processes.toReversed()) await running.stop();
      await rm(data, { recursive: true });
    });
    const url = await dev.printed(/http:\/\/127\.0\.0\.1:\d+(?=\/playground)/);
    const server = new Server(url, ["--config", join(data, "flashgate.toml")], processes);
    server.adminToken = await server.token("tester", "admin");
    return server;
  }

  get graphqlUrl(): string {
    return `${this.url}/graphql`;
  }

  token(buyer: string, role?: string): Promise<string> {
    return run([...this.config, "token", buyer, ...(role ? ["--role", role] : [])]);
  }

  logged(text: string): Promise<string> {
    return this.processes[0].logged(text);
  }

  startWorker(): void {
    this.processes.push(start([...this.config, "serve"], { FLASHGATE_ROLE: "worker" }));
  }

  async rush(voucherId: string, buyers: number): Promise<void> {
    const settings = { FLASHGATE_LISTEN: new URL(this.url).host };
    await run([...this.config, "rush", voucherId, "--buyers", String(buyers)], settings);
  }

  /** Sends an operation that must succeed, as an admin unless a token is given. */
  async request<Data>(query: string, variables: object = {}, token = this.adminToken): Promise<Data> {
    const response = await fetch(this.graphqlUrl, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = (await response.json()) as { data: Data; errors?: unknown };
    assert.deepEqual(errors, undefined);
    return data;
  }

  async createSale(options: SaleOptions = {}): Promise<{ shopId: string; voucherId: string }> {
    const { shop = "Test Kitchen", title = "Test dinner", stock = 10, beginsInMs = -HOUR_MS } = options;
    const { createShop } = await this.request<{ createShop: { shop: { id: string } } }>(
      "mutation ($input: CreateShopInput!) { createShop(input: $input) { shop { id } } }",
      { input: { name: shop, address: "1 Test Street" } },
    );
    const input = {
      shopId: createShop.shop.id,
      title,
      price: { amount: "19.90", currency: "USD" },
      value: { amount: "50.00", currency: "USD" },
      sale: { stock, beginsAt: new Date(Date.now() + beginsInMs), endsAt: new Date(Date.now() + HOUR_MS) },
    };
    const { createVoucher } = await this.request<{ createVoucher: { voucher: { id: string } } }>(
      "mutation ($input: CreateVoucherInput!) { createVoucher(input: $input) { voucher { id } } }",
      { input },
    );
    return { shopId: input.shopId, voucherId: createVoucher.voucher.id };
  }

  /** Wins a unit for a buyer, and returns the confirmed order's id. */
  async buy(voucherId: string, buyer: string): Promise<string> {
    const { seckill } = await this.request<{ seckill: { order: { id: string } } }>(
      "mutation ($voucherId: ID!) { seckill(voucherId: $voucherId, awaitConfirmation: true) { order { id } } }",
      { voucherId },
      await this.token(buyer),
    );
    return seckill.order.id;
  }
}
