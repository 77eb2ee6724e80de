import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderCardFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { formatMoney } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { t } from "../i18n";
import { CANCEL_ORDER } from "../orders/OrderDialog";
import { Branches, ShopLink } from "./Branches";
import { OrderNotice } from "./OrderNotice";

graphql(`
  fragment OrderCard on Order {
    ...MyOrder
    voucher {
      listed
      ...Branches
      sale {
        state
      }
      allowance {
        ordersLeft
      }
    }
  }
`);

/** One order, under the terms that it was sold with. */
export function OrderCard({ order }: { order: OrderCardFragment }): ReactElement {
  const change = useChange();
  const { id, status, offer, voucher } = order;
  const tries = voucher.listed && voucher.sale?.state !== "ENDED" ? (voucher.allowance?.ordersLeft ?? 0) : 0;
  return (
    <article className="card voucher" aria-label={offer.title}>
      <header>
        <h2>{offer.title}</h2>
        {offer.subtitle && <p className="muted">{offer.subtitle}</p>}
        <p>
          <ShopLink shop={voucher.shop} /> · {t("worth {value}", { value: formatMoney(offer.value) })}
        </p>
        {offer.rules && <small className="muted rules">{offer.rules}</small>}
        <Branches shop={voucher.shop} alsoAt={voucher.alsoAt} />
      </header>
      <OrderNotice order={order} isCalledOff={!!voucher.sale?.cancelledAt} />
      <DialogButton
        label={t("Give it up")}
        hidden={status !== "CONFIRMED"}
        title={t("Give up {title}?", { title: offer.title })}
        action={t("Cancel my order")}
        onSubmit={() => change(CANCEL_ORDER, { id })}
      >
        <p>
          {tries > 0
            ? t(
                "It goes back on sale. While units are left, you can make {tries, plural, one {# more order} other {# more orders}}.",
                { tries },
              )
            : t("It goes to somebody else, and you cannot order it again.")}
        </p>
      </DialogButton>
    </article>
  );
}
