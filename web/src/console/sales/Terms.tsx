import type { ReactElement } from "react";
import { Link, useNavigate } from "react-router";
import { unlessGone, useChange } from "../api/useChange";
import { useRights } from "../auth/rights";
import { formatCount, formatDuration, formatMoney, formatTime, formatValidity } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { TimeField } from "../forms/Field";
import { t } from "../i18n";
import { Facts } from "../ui/Facts";
import type { Managed } from "./ManagedVoucher";
import { CANCEL_SALE, DELETE_VOUCHER, EXTEND_ORDERS, UPDATE_VOUCHER } from "./mutations";

/** All that was entered for a voucher, and the ways to correct it. */
export function Terms({ voucher }: { voucher: Managed }): ReactElement {
  const [change, navigate, { isAdmin }] = [useChange(), useNavigate(), useRights()];
  const { id, title, subtitle, rules, price, value, validity, blocked, alsoAt, sale } = voucher;
  const audience = sale?.audience;
  return (
    <section className="card" aria-label={t("Terms")}>
      <h2>{t("Terms")}</h2>
      <Facts
        facts={[
          [t("Subtitle"), subtitle],
          [t("Rules"), rules],
          [t("Price"), t("{price}, for a value of {value}", { price: formatMoney(price), value: formatMoney(value) })],
          [t("Usable"), validity ? formatValidity(validity) : t("always")],
          [t("Also taken at"), alsoAt.map(({ name, address }) => `${name} · ${address}`).join("\n")],
          [
            t("Time to pay"),
            sale && (sale.paymentWindowSeconds ? formatDuration(sale.paymentWindowSeconds * 1000) : t("no limit")),
          ],
          [t("Most for one buyer"), sale?.perBuyer],
          [t("Further tries"), sale?.retries],
          [t("Waves"), sale?.waves.map(({ at, units }) => `${formatCount(units)} · ${formatTime(at)}`).join("\n")],
          [
            t("Draw"),
            sale?.draw && t("entries from {time} until the sale begins", { time: formatTime(sale.draw.entriesOpenAt) }),
          ],
          [t("Waiting list"), sale?.waitingList && t("Yes")],
          [t("Only for the role"), audience?.role],
          [t("For everybody from"), audience?.until && formatTime(audience.until)],
          [t("Called off on"), sale?.cancelledAt && formatTime(sale.cancelledAt)],
        ]}
      />
      <div className="buttons">
        <Link className="button" to={`/sales/${id}/voucher`}>
          {t("Edit voucher")}
        </Link>
        {!sale?.cancelledAt && (
          <Link className="button" to={`/sales/${id}/sale`}>
            {sale ? t("Edit sale") : t("Add a sale")}
          </Link>
        )}
        <Link className="button" to={`/voucher/${id}`}>
          {t("See it as a buyer")}
        </Link>
        <DialogButton
          label={t("Extend all codes")}
          hidden={!sale || !!sale.cancelledAt}
          title={t("Extend all codes")}
          action={t("Extend them")}
          read={(values) => values.time("until")!}
          onSubmit={(until) => change(EXTEND_ORDERS, { id, until })}
        >
          <p>{t("Every order so far can be used until then, also one that has lapsed. No code loses time.")}</p>
          <TimeField name="until" label={t("Usable until")} required />
        </DialogButton>
        <DialogButton
          label={t("Call off")}
          hidden={!sale || !!sale.cancelledAt}
          title={t("Call off {title}?", { title })}
          action={t("Call it off for good")}
          onSubmit={() => change(CANCEL_SALE, { id })}
          // What is owed appears at the top of the page.
          onDone={() => scrollTo({ top: 0 })}
        >
          <p>
            {t(
              "This cannot be undone. Unpaid orders are cancelled, the line ends, and no code works any more. You must refund the paid orders.",
            )}
          </p>
        </DialogButton>
        <DialogButton
          label={t("Block")}
          hidden={!isAdmin || blocked}
          title={t("Block {title}?", { title })}
          action={t("Block it")}
          onSubmit={() => change(UPDATE_VOUCHER, { id, input: { blocked: true } })}
        >
          <p>{t("It is unlisted, and nobody can list it until an admin lifts the block. Earlier orders stand.")}</p>
        </DialogButton>
        <DialogButton
          label={t("Unblock")}
          hidden={!isAdmin || !blocked}
          title={t("Lift the block on {title}?", { title })}
          action={t("Lift the block")}
          onSubmit={() => change(UPDATE_VOUCHER, { id, input: { blocked: false } })}
        >
          <p>{t("It stays unlisted until somebody lists it.")}</p>
        </DialogButton>
        <DialogButton
          label={t("Delete")}
          title={t("Delete {name}?", { name: title })}
          action={t("Delete voucher")}
          onSubmit={() => change(DELETE_VOUCHER, { id }).then(unlessGone)}
          onDone={() => navigate("/sales")}
        >
          <p>{t("This is for good. It works only if the sale has never been open, and nobody has entered it.")}</p>
        </DialogButton>
      </div>
    </section>
  );
}
