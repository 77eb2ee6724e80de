import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { ReactElement } from "react";
import type { Draw, MyEntryFragment, SaleFragment } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { formatCount } from "../format";
import { t } from "../i18n";
import { Facts } from "../ui/Facts";
import { Notice } from "../ui/Notice";
import { wordTicket } from "./wording";

interface Props {
  sale: SaleFragment;
  draw: Draw;
  entry?: MyEntryFragment | null;
}

/** Does the draw's sums in the browser, so that the buyer need not take the server's word. */
export function DrawCheck({ sale, draw, entry }: Props): ReactElement {
  const { seed, seedHash, lastWinningTicket, entrants } = draw;
  const ticket = entry?.ticket;
  // An entry that was loaded before the draw has neither a ticket nor a place yet.
  const isCurrent = !!ticket || entry?.status !== "WAITING" || typeof entry.ahead === "number";
  const faults = faultsOf(draw, useRights().id, ticket);
  return (
    <details>
      <summary>{t("Check the draw")}</summary>
      {!seed && !sale.cancelledAt && (
        <p className="muted">{t("Note this hash. It commits the shop to the order of all entrants.")}</p>
      )}
      {!seed && sale.cancelledAt && <p className="muted">{t("The sale was called off before anybody was drawn.")}</p>}
      {seed && (
        <Notice tone={faults ? "bad" : "good"}>
          {faults ??
            t("The seed matches its hash. {outcome}", { outcome: entry && isCurrent ? wordTicket(sale, entry) : "" })}
        </Notice>
      )}
      <Facts
        facts={[
          [t("Entrants"), formatCount(entrants)],
          [t("Seed’s hash"), <code>{seedHash}</code>],
          [t("Seed"), seed && <code>{seed}</code>],
          [t("Your ticket"), ticket && <code>{ticket}</code>],
          [t("Last winner’s"), lastWinningTicket && <code>{lastWinningTicket}</code>],
        ]}
      />
    </details>
  );
}

/** `crypto.subtle` is missing on plain HTTP away from localhost. */
function faultsOf({ seed, seedHash }: Draw, buyerId: string, ticket?: string | null): string | undefined {
  if (!seed) return undefined;
  if (bytesToHex(sha256(hexToBytes(seed))) !== seedHash) return t("This is not the seed that was promised.");
  const due = bytesToHex(hmac(sha256, hexToBytes(seed), utf8ToBytes(buyerId)));
  return ticket && ticket !== due ? t("Your ticket does not follow from the seed.") : undefined;
}
