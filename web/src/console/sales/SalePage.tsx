import type { ReactElement } from "react";
import { Link } from "react-router";
import { useLiveSale } from "../api/useLiveSale";
import { formatMoney, formatTime } from "../format";
import { t } from "../i18n";
import { Orders } from "../orders/Orders";
import { useAddress } from "../ui/address";
import { SaleBadges } from "../ui/Badge";
import { Heading } from "../ui/Heading";
import { Entries } from "./Entries";
import { History } from "./History";
import { type Managed, ManagedVoucher } from "./ManagedVoucher";
import { Owed } from "./Owed";
import { SaleControls } from "./SaleControls";
import { SaleProgress } from "./SaleProgress";
import { Terms } from "./Terms";

export function SalePage(): ReactElement {
  return <ManagedVoucher>{(voucher) => <LiveVoucher loaded={voucher} />}</ManagedVoucher>;
}

function LiveVoucher({ loaded }: { loaded: Managed }): ReactElement {
  const sale = useLiveSale(loaded.sale);
  const voucher = { ...loaded, sale, listed: sale?.listed ?? loaded.listed };
  const { id, title, listed, blocked, price, shop } = voucher;
  const list = useAddress().get("list") ?? (sale ? "orders" : "history");
  const lists = {
    orders: sale && t("Its orders"),
    line: (!!sale?.draw || sale?.waitingList || list === "line") && t("Its line"),
    history: t("Its history"),
  };
  const detail = (
    <>
      <SaleBadges listed={listed} blocked={blocked} sale={sale} /> {t("Voucher {id}", { id })} ·{" "}
      <Link to={`/setup/${shop.id}`}>{shop.name}</Link> · {formatMoney(price)}
      {sale && ` · ${t("{from} to {until}", { from: formatTime(sale.beginsAt), until: formatTime(sale.endsAt) })}`}
    </>
  );

  return (
    <>
      <Heading title={title} detail={detail}>
        <SaleControls voucher={voucher} />
      </Heading>
      {sale?.cancelledAt && <Owed voucher={voucher} />}
      {sale && <SaleProgress sale={sale} />}
      <nav className="tabs" aria-label={t("Lists")}>
        {Object.entries(lists).map(
          ([name, label]) =>
            label && (
              <Link key={name} to={`/sales/${id}?list=${name}`} aria-current={list === name}>
                {label}
              </Link>
            ),
        )}
      </nav>
      {!sale || list === "history" ? (
        <History id={id} />
      ) : list === "line" ? (
        <Entries sale={sale} />
      ) : (
        <Orders voucherId={id} />
      )}
      <Terms voucher={voucher} />
    </>
  );
}
