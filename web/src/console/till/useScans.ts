import { useState } from "react";
import type { CombinedError } from "urql";
import { graphql } from "../../generated";
import type { RedeemMutation } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useApi } from "../api/context";
import { newKey } from "../api/retry";
import { useRights } from "../auth/rights";

const MOST_KEPT = 20;

const REDEEM = graphql(`
  mutation Redeem($code: String!, $key: String!, $shopId: ID) {
    redeemOrder(code: $code, idempotencyKey: $key, shopId: $shopId) {
      order {
        id
        status
        redeemedAt
        redeemedIn {
          id
          name
        }
        ...Bought
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

export interface Scan {
  /** Its idempotency key. */
  key: string;
  code: string;
  atMs: number;
  answer?: RedeemMutation["redeemOrder"];
  /** Why no answer came. */
  failure?: CombinedError;
  /** When either became known. */
  endedAtMs?: number;
  /** The next scan began after that. */
  isPast?: boolean;
}

interface Scans {
  /** Newest first. */
  scans: Scan[];
  scan: (typed: string) => Promise<void>;
  /** Marks the verdicts so far as past. */
  turnPage: () => void;
}

/** As the server reads a code. */
function canonical(typed: string): string {
  const signs = typed
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
  return signs.replaceAll("O", "0").replace(/[IL]/g, "1");
}

/**
 * Sends each scan by itself. Until a code has an answer, scanning it again asks again under the same key, also after
 * a reload. So a lost answer never turns into "already used", and one use never shows as two.
 */
export function useScans(shopId: string | null): Scans {
  const [{ send }, now, { id }] = [useApi(), useClock(), useRights()];
  const [scans, setScans] = useState<Scan[]>([]);

  async function scan(typed: string): Promise<void> {
    const unanswered = `scan:${id}:${shopId}:${canonical(typed)}`;
    const key = sessionStorage.getItem(unanswered) ?? newKey();
    sessionStorage.setItem(unanswered, key);
    const started: Scan = { key, code: typed.toUpperCase(), atMs: now() };
    setScans((all) => [started, ...all.filter((it, place) => it.key !== key && (place < MOST_KEPT || !it.endedAtMs))]);

    const { data, error } = await send(REDEEM, { code: typed, key, shopId });
    if (data && sessionStorage.getItem(unanswered) === key) sessionStorage.removeItem(unanswered);
    const end = { answer: data?.redeemOrder, failure: error, endedAtMs: now(), isPast: false };
    setScans((all) => all.map((it) => (it.key === key && !it.answer ? { ...it, ...end } : it)));
  }

  return { scans, scan, turnPage: () => setScans((all) => all.map((it) => ({ ...it, isPast: !!it.endedAtMs }))) };
}
