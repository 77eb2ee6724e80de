import type { ReactElement } from "react";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { Heading } from "../ui/Heading";
import { EraseBuyer } from "./EraseBuyer";
import { Orders } from "./Orders";

export function OrdersPage(): ReactElement {
  return (
    <>
      <Heading title={t("Orders")} detail={t("Of all your sales, newest first.")}>
        {useRights().isAdmin && <EraseBuyer />}
      </Heading>
      <Orders />
    </>
  );
}
