import type { CombinedError } from "urql";
import { isPassing } from "./errors";

const MAX_ATTEMPTS = 5;

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Jittered, so that a crowd turned away together does not come back together. */
export function backoffMs(retries: number): number {
  return Math.min(500 * 2 ** retries, 5000) * (0.5 + Math.random() / 2);
}

/** How long to wait before asking again, or undefined when asking again cannot help. */
export function retryDelayMs(error: CombinedError | undefined, retries: number): number | undefined {
  if (!isPassing(error)) return undefined;
  return Number(error?.graphQLErrors[0]?.extensions.retryAfterMs ?? 0) + backoffMs(retries);
}

/** Only for requests that are safe to repeat: one whose answer was lost may have succeeded. */
export async function withRetries<Result extends { error?: CombinedError }>(
  send: () => Promise<Result>,
  stop: AbortSignal,
  onRetry?: () => void,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    const result = await send();
    const delayMs = retryDelayMs(result.error, attempt - 1);
    if (delayMs === undefined || attempt === MAX_ATTEMPTS) return result;
    onRetry?.();
    await sleep(delayMs);
    if (stop.aborted) return result;
  }
}

/** An idempotency key. `crypto.randomUUID` is missing on plain HTTP away from localhost. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
