import type { ReactElement } from "react";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { Heading } from "../ui/Heading";
import { EraseBuyer } from "./EraseBuyer";
import { FindByCode } from "./FindByCode";
import { Orders } from "./Orders";

export function OrdersPage(): ReactElement {
  const { isAdmin, isStaff, isSupport } = useRights();
  return (
    <>
      <Heading title={t("Orders")} detail={t("Of all your sales, newest first.")}>
        <div className="buttons">
          {(isStaff || isSupport) && <FindByCode />}
          {isAdmin && <EraseBuyer />}
        </div>
      </Heading>
      <Orders />
    </>
  );
}
