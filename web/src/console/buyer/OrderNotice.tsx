import type { ReactElement, ReactNode } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { formatValidity } from "../format";
import { t } from "../i18n";
import { Countdown } from "../ui/Countdown";
import { Notice } from "../ui/Notice";
import { QrCode } from "../ui/QrCode";
import { wordOrder } from "./wording";

graphql(`
  fragment MyOrder on Order {
    id
    status
    payBy
    code
    rejectionReason
    redeemedAt
    redeemedIn {
      name
    }
    ...Bought
  }
`);

interface Props {
  order: MyOrderFragment;
  isCalledOff: boolean;
  /** The page asks for one sum for several orders, so this one must not ask for its own price too. */
  isInTotal?: boolean;
  /** Shown while the order can be paid or used. */
  children?: ReactNode;
}

export function OrderNotice({ order, isCalledOff, isInTotal, children }: Props): ReactElement {
  const { id, code, payBy, usableFrom, usableUntil } = order;
  const { tone, title, detail, stands } = wordOrder(order, isCalledOff, useNow());
  const validity = formatValidity({ from: usableFrom, until: usableUntil });
  return (
    <Notice tone={tone}>
      <div>
        <strong>{title}</strong>
        <p>{isInTotal && stands && !code ? t("Not paid yet.") : detail}</p>
        {stands && !code && payBy && <Countdown label={t("Time to pay")} to={payBy} />}
        {stands && code && (
          <>
            <QrCode text={code} />
            <code className="code">{code}</code>
            {validity && <small>{t("Usable {when}", { when: validity })}</small>}
          </>
        )}
        {stands && children}
        <small>{t("Order {id}", { id })}</small>
      </div>
    </Notice>
  );
}
