import type { ReactElement } from "react";
import type { Money } from "../../generated/graphql";
import { formatMoney } from "../format";
import { t } from "../i18n";
import { isZero } from "../money";

export function Price({ price, value }: { price: Money; value: Money }): ReactElement {
  return (
    <p className="price">
      <strong>{isZero(price) ? t("Free") : formatMoney(price)}</strong>{" "}
      <span className="muted">{t("worth {value}", { value: formatMoney(value) })}</span>
    </p>
  );
}
