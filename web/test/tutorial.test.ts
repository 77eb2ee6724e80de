import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { BINARY, environment, type Running, start } from "./support/process";

const END = "-- the block has ended --";

test("the tutorial's commands print what it says", { timeout: 120_000 }, async (context) => {
  const page = await readFile(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
  const folder = await mkdtemp(join(tmpdir(), "flashgate-tutorial-"));
  await mkdir(join(folder, "target/quick"), { recursive: true });
  await symlink(BINARY, join(folder, "target/quick/flashgate"));
  const terminal = spawn("bash", { cwd: folder, env: environment({}), stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(terminal.stdout)[Symbol.asyncIterator]();
  let server: Running | undefined;
  context.after(async () => {
    terminal.stdin.end();
    await server?.stop();
    await rm(folder, { recursive: true });
  });

  let [address, printed, checked] = ["127.0.0.1:0", "", 0];
  for (const [, language, block] of page.matchAll(/```(\w+)\n(.*?)```/gs)) {
    const run = /^(?:FLASHGATE_QUEUE=(\S+) )?scripts\/run\n$/.exec(block!);
    if (run) {
      // The script builds the binary, and then runs this.
      await server?.stop();
      const settings = { FLASHGATE_LISTEN: address, ...(run[1] && { FLASHGATE_QUEUE: run[1] }) };
      server = start(["dev", "--data", join(folder, ".flashgate")], settings);
      address = await server.printed(/127\.0\.0\.1:\d+(?=\/playground)/);
    } else if (language === "sh") {
      terminal.stdin.write(`${block!.replaceAll("127.0.0.1:8080", address)}echo '${END}'\n`);
      printed = "";
      for (let line = await lines.next(); !line.done && line.value !== END; line = await lines.next())
        printed += `${line.value}\n`;
    } else {
      assert.match(printed, new RegExp(`^${block!.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll("…", ".+")}$`));
      checked++;
    }
  }
  assert.equal(checked, 7);
});
