import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { promisify } from "node:util";

export const BINARY = resolve(
  process.env.FLASHGATE_BIN ?? resolve(import.meta.dirname, "../../../target/debug/flashgate"),
);
const DEADLINE_MS = 90_000;

export type Settings = Record<`FLASHGATE_${string}`, string>;

/** The caller's own settings are left out, so that a test can never reach their servers. */
export function environment(settings: Settings): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("FLASHGATE_"));
  return { ...Object.fromEntries(inherited), FLASHGATE_LISTEN: "127.0.0.1:0", ...settings };
}

/** Runs a command to its end, and returns what it printed. */
export async function run(args: string[], settings: Settings = {}): Promise<string> {
  const { stdout } = await promisify(execFile)(BINARY, args, { env: environment(settings), timeout: DEADLINE_MS });
  return stdout.trim();
}

export interface Running {
  printed: (pattern: RegExp) => Promise<string>;
  /** All of the log so far, once it holds `text`. */
  logged: (text: string) => Promise<string>;
  stop: (signal?: NodeJS.Signals) => Promise<void>;
}

export function start(args: string[], settings: Settings): Running {
  const child = spawn(BINARY, args, { env: environment(settings), stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let stdout = "";
  let stderr = "";
  child.stdout.on("data", (chunk: Buffer) => (stdout += chunk.toString()));
  child.stderr.on("data", (chunk: Buffer) => (stderr += chunk.toString()));

  async function printed(pattern: RegExp): Promise<string> {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    for (;;) {
      const match = pattern.exec(stdout);
      if (match) return match[0];
      const more = once(child.stdout, "data", { signal }).catch(() => false);
      if (!(await Promise.race([more, exited.then(() => false)]))) {
        throw new Error(`flashgate ${args.join(" ")} never printed ${pattern}:\n${stdout}${stderr}`);
      }
    }
  }

  async function logged(text: string): Promise<string> {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    while (!stderr.includes(text)) await once(child.stderr, "data", { signal });
    return stderr;
  }

  async function stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    child.kill(signal);
    await exited;
  }

  return { printed, logged, stop };
}
