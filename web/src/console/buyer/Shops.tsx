import type { ReactElement } from "react";
import { t } from "../i18n";
import { ShopList } from "../shops/ShopList";
import { Heading } from "../ui/Heading";

export function Shops(): ReactElement {
  return (
    <>
      <Heading title={t("Shops")} />
      <ShopList path="/buy" />
    </>
  );
}
