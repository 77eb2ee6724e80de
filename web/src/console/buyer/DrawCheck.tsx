import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { ReactElement } from "react";
import type { Draw } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { formatCount } from "../format";
import { Facts } from "../ui/Facts";
import { Notice } from "../ui/Notice";

/** Does the draw's sums in the browser, so that the buyer need not take the server's word. */
export function DrawCheck({ draw, ticket }: { draw: Draw; ticket?: string | null }): ReactElement {
  const { seed, seedHash, lastWinningTicket, entrants } = draw;
  const faults = faultsOf(draw, useRights().id, ticket);
  const place =
    ticket && lastWinningTicket && ticket <= lastWinningTicket ? "among the winning ones" : "above the last that won";
  return (
    <details>
      <summary>Check the draw</summary>
      {!seed && <p className="muted">Note this hash. It commits the shop to the order of all entrants.</p>}
      {seed && (
        <Notice tone={faults ? "bad" : "good"}>
          {faults ?? `The seed matches its hash.${ticket ? ` Your ticket follows from it, and is ${place}.` : ""}`}
        </Notice>
      )}
      <Facts
        facts={[
          ["Entrants", formatCount(entrants)],
          ["Seed’s hash", <code>{seedHash}</code>],
          ["Seed", seed && <code>{seed}</code>],
          ["Your ticket", ticket && <code>{ticket}</code>],
          ["Last winner’s", lastWinningTicket && <code>{lastWinningTicket}</code>],
        ]}
      />
    </details>
  );
}

/** `crypto.subtle` is missing on plain HTTP away from localhost. */
function faultsOf({ seed, seedHash }: Draw, buyerId: string, ticket?: string | null): string | undefined {
  if (!seed) return undefined;
  if (bytesToHex(sha256(hexToBytes(seed))) !== seedHash) return "This is not the seed that was promised.";
  const due = bytesToHex(hmac(sha256, hexToBytes(seed), utf8ToBytes(buyerId)));
  return ticket && ticket !== due ? "Your ticket does not follow from the seed." : undefined;
}
