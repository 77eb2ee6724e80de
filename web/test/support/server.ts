import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { promisify } from "node:util";
import { run, type Running, type Settings, start } from "./process";

const HOUR_MS = 60 * 60 * 1000;

interface SaleOptions {
  shop?: string;
  title?: string;
  stock?: number;
  beginsInMs?: number;
  /** An existing shop, instead of a new one. */
  shopId?: string;
  /** Further fields of the voucher's input, and of its sale's. */
  voucher?: object;
  sale?: object;
}

/** `flashgate dev` with a data folder of its own. */
export class Server {
  adminToken = "";

  private constructor(
    readonly url: string,
    private readonly data: string,
    private readonly secret: string,
    private readonly processes: [Running, ...Running[]],
    private readonly audience: string | undefined,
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
    const secret = await readFile(join(data, "jwt-secret"), "utf8");
    const server = new Server(url, data, secret, processes, settings.FLASHGATE_JWT_AUDIENCE);
    server.adminToken = await server.token("tester", "admin");
    return server;
  }

  private get config(): string[] {
    return ["--config", join(this.data, "flashgate.toml")];
  }

  get graphqlUrl(): string {
    return `${this.url}/graphql`;
  }

  token(buyer: string, role?: string): Promise<string> {
    const settings: Settings = this.audience ? { FLASHGATE_JWT_AUDIENCE: this.audience } : {};
    return run([...this.config, "token", buyer, ...(role ? ["--role", role] : [])], settings);
  }

  /** A token with any claims, also ones that `flashgate token` would not make. */
  sign(claims: object): string {
    const parts = [{ alg: "HS256" }, { exp: Math.round((Date.now() + HOUR_MS) / 1000), aud: this.audience, ...claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${createHmac("sha256", this.secret).update(signed).digest("base64url")}`;
  }

  /** Sends a command to this server's own Redis. */
  async redis(command: string): Promise<void> {
    const port = /redis:\/\/127\.0\.0\.1:(\d+)/.exec(await readFile(this.config[1]!, "utf8"))?.[1];
    const socket = connect(Number(port), "127.0.0.1");
    socket.write(`${command}\r\n`);
    const [reply] = (await once(socket, "data")) as [Buffer];
    socket.destroy();
    assert.doesNotMatch(reply.toString(), /^-/);
  }

  /** Runs a statement on this server's own MySQL, for what the API cannot do, such as going back in time. */
  async sql(statement: string): Promise<void> {
    const [, port, database] = /mysql:\/\/root@127\.0\.0\.1:(\d+)\/(\w+)/.exec(
      await readFile(this.config[1]!, "utf8"),
    )!;
    const client = 'exec "$(command -v mariadb || command -v mysql)" --no-defaults -uroot -h127.0.0.1 "$@"';
    await promisify(execFile)("sh", ["-c", client, "sh", "-P", port!, "-e", statement, database!]);
  }

  /** Freezes this server's own MySQL for the length of `story`. */
  async withoutMysql(story: () => Promise<void>): Promise<void> {
    const pid = Number(await readFile(join(this.data, "mysql/data/server.pid"), "utf8"));
    process.kill(pid, "SIGSTOP");
    await story().finally(() => process.kill(pid, "SIGCONT"));
  }

  logged(text: string): Promise<string> {
    return this.processes[0].logged(text);
  }

  startWorker(settings: Settings = {}): Running {
    const worker = start([...this.config, "serve"], { FLASHGATE_ROLE: "worker", ...settings });
    this.processes.push(worker);
    return worker;
  }

  async rush(voucherId: string, buyers: number, ...flags: string[]): Promise<void> {
    const settings = { FLASHGATE_LISTEN: new URL(this.url).host };
    await run([...this.config, "rush", voucherId, "--buyers", String(buyers), ...flags], settings);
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

  async createShop(name: string, fields: object = {}): Promise<string> {
    const { createShop } = await this.request<{ createShop: { shop: { id: string } } }>(
      "mutation ($input: CreateShopInput!) { createShop(input: $input) { shop { id } } }",
      { input: { name, address: "1 Test Street", ...fields } },
    );
    return createShop.shop.id;
  }

  async createSale(options: SaleOptions = {}): Promise<{ shopId: string; voucherId: string }> {
    const { shop = "Test Kitchen", title = "Test dinner", stock = 10, beginsInMs = -HOUR_MS } = options;
    const [beginsAt, endsAt] = [new Date(Date.now() + beginsInMs), new Date(Date.now() + HOUR_MS)];
    const input = {
      shopId: options.shopId ?? (await this.createShop(shop)),
      title,
      price: { amount: "19.90", currency: "USD" },
      value: { amount: "50.00", currency: "USD" },
      sale: { stock, beginsAt, endsAt, ...options.sale },
      ...options.voucher,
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
      "mutation ($voucherId: ID!) { seckill(voucherId: $voucherId) { order { id } } }",
      { voucherId },
      this.sign({ sub: buyer }),
    );
    return seckill.order.id;
  }

  async joinLine(voucherId: string, buyer: string): Promise<void> {
    await this.request(`mutation { joinLine(voucherId: ${voucherId}) { outcome } }`, {}, this.sign({ sub: buyer }));
  }

  /** Buys and pays, and returns the code. */
  async codeFor(voucherId: string, buyer: string): Promise<string> {
    const { payOrder } = await this.request<{ payOrder: { order: { code: string } } }>(
      "mutation ($id: ID!, $ref: String!) { payOrder(id: $id, paymentReference: $ref) { order { code } } }",
      { id: await this.buy(voucherId, buyer), ref: `pay-${voucherId}-${buyer}` },
    );
    return payOrder.order.code;
  }

  /** Runs one mutation field, which must meet no user error. */
  async change(field: string, token?: string): Promise<void> {
    assert.deepEqual(await this.request(`mutation { it: ${field} { userErrors { message } } }`, {}, token), {
      it: { userErrors: [] },
    });
  }

  async voucher(id: string, fields: string): Promise<unknown> {
    return (await this.request<{ voucher: unknown }>(`{ voucher(id: ${id}) { ${fields} } }`)).voucher;
  }
}
