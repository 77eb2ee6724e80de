import type { ReactElement } from "react";
import { Link, useNavigate } from "react-router";
import type { VoucherFragment } from "../../generated/graphql";
import { unlessGone, useChange } from "../api/useChange";
import { formatDuration, formatMoney, formatTime, formatValidity } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { Facts } from "../ui/Facts";
import { CANCEL_SALE, DELETE_VOUCHER } from "./mutations";

/** All that was entered for a voucher, and the ways to correct it. */
export function Terms({ voucher }: { voucher: VoucherFragment }): ReactElement {
  const [change, navigate] = [useChange(), useNavigate()];
  const { id, title, subtitle, rules, price, value, validity, shop, sale } = voucher;
  const audience = sale?.audience;
  return (
    <section className="card" aria-label="Terms">
      <h2>Terms</h2>
      <Facts
        facts={[
          ["Subtitle", subtitle],
          ["Rules", rules],
          ["Price", `${formatMoney(price)}, for a value of ${formatMoney(value)}`],
          ["Usable", validity ? formatValidity(validity) : "always"],
          [
            "Time to pay",
            sale && (sale.paymentWindowSeconds ? formatDuration(sale.paymentWindowSeconds * 1000) : "no limit"),
          ],
          ["Draw", sale?.draw && `entries from ${formatTime(sale.draw.entriesOpenAt)} until the sale begins`],
          ["Waiting list", sale?.waitingList && "yes"],
          [
            "Only for the role",
            audience && audience.role + (audience.until ? `, until ${formatTime(audience.until)}` : ""),
          ],
          ["Called off on", sale?.cancelledAt && formatTime(sale.cancelledAt)],
        ]}
      />
      <div className="buttons">
        <Link className="button" to={`/sales/${id}/voucher`}>
          Edit voucher
        </Link>
        {sale?.cancelledAt ? (
          <Link className="button" to={`/sales/${id}?status=PAID`}>
            Orders to refund
          </Link>
        ) : (
          <Link className="button" to={`/sales/${id}/sale`}>
            {sale ? "Edit sale" : "Add a sale"}
          </Link>
        )}
        <Link className="button" to={`/buy/${shop.id}`}>
          See it as a buyer
        </Link>
        <DialogButton
          label="Call off"
          hidden={!sale || !!sale.cancelledAt}
          title={`Call off ${title}?`}
          action="Call it off for good"
          onSubmit={() => change(CANCEL_SALE, { id })}
        >
          <p>
            This cannot be undone. Unpaid orders are cancelled, the line ends, and no code works any more. You must
            refund the paid orders.
          </p>
        </DialogButton>
        <DialogButton
          label="Delete"
          title={`Delete ${title}?`}
          action="Delete voucher"
          onSubmit={() => change(DELETE_VOUCHER, { id }).then(unlessGone)}
          onDone={() => navigate("/sales")}
        >
          <p>This is for good. It works only if the sale has never been open, and nobody has entered it.</p>
        </DialogButton>
      </div>
    </section>
  );
}
