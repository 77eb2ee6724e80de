import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { REASONS } from "../api/reasons";
import { useLoad } from "../api/useLoad";
import { formatMoney, formatSecond, formatTime } from "../format";
import { type Message, t } from "../i18n";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";

const ORDER_HISTORY = graphql(`
  query OrderHistory($id: ID!) {
    order(id: $id) {
      history {
        at
        kind
        by
        amount {
          ...Money
        }
        reference
        reason
        until
      }
    }
  }
`);

const KINDS: Record<string, Message> = {
  CONFIRMED: "Confirmed",
  PAID: "Paid",
  PAYMENT_REFUSED: "Payment refused",
  REDEEMED: "Redeemed",
  REDEMPTION_UNDONE: "Scan undone",
  MONEY_RETURNED: "Money returned",
  REFUNDED: "Refunded",
  CANCELLED: "Cancelled",
  EXPIRED: "Expired",
  REJECTED: "Rejected",
  EXTENDED: "Given more time",
  CODE_REPLACED: "Code replaced",
};

export function OrderHistory({ id }: { id: string }): ReactElement {
  return (
    <section className="card" aria-label={t("History")}>
      <h2>{t("History")}</h2>
      <Loaded load={useLoad(ORDER_HISTORY, { id })}>
        {({ order }) =>
          order?.history?.map(({ at, kind, by, amount, reference, reason, until }, place) => (
            <article key={place} className="change">
              <p>
                <strong>{KINDS[kind] ? t(KINDS[kind]) : kind}</strong>{" "}
                <span className="muted">{[by, formatSecond(at)].filter(Boolean).join(" · ")}</span>
              </p>
              <Facts
                facts={[
                  [t("Amount"), amount && formatMoney(amount)],
                  [t("Reference"), reference],
                  [t("Usable until"), until && formatTime(until)],
                  [t("Reason"), (kind === "PAYMENT_REFUSED" && REASONS[reason ?? ""]?.({ id })) || reason],
                ]}
              />
            </article>
          ))
        }
      </Loaded>
    </section>
  );
}
