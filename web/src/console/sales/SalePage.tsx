import type { ReactElement } from "react";
import { Link } from "react-router";
import type { VoucherFragment } from "../../generated/graphql";
import { useLiveSale } from "../api/useLiveSale";
import { formatMoney, formatTime } from "../format";
import { Orders } from "../orders/Orders";
import { useAddress } from "../ui/address";
import { SaleBadges } from "../ui/Badge";
import { Heading } from "../ui/Heading";
import { Entries } from "./Entries";
import { ManagedVoucher } from "./ManagedVoucher";
import { SaleControls } from "./SaleControls";
import { SaleProgress } from "./SaleProgress";
import { Terms } from "./Terms";

export function SalePage(): ReactElement {
  return <ManagedVoucher>{(voucher) => <LiveVoucher loaded={voucher} />}</ManagedVoucher>;
}

function LiveVoucher({ loaded }: { loaded: VoucherFragment }): ReactElement {
  const sale = useLiveSale(loaded.sale);
  const voucher = { ...loaded, sale, listed: sale?.listed ?? loaded.listed };
  const { id, title, listed, price, shop } = voucher;
  const showsLine = useAddress().get("list") === "line";
  const detail = (
    <>
      <SaleBadges listed={listed} sale={sale} /> Voucher {id} at <Link to={`/setup/${shop.id}`}>{shop.name}</Link> ·{" "}
      {formatMoney(price)}
      {sale && ` · ${formatTime(sale.beginsAt)} to ${formatTime(sale.endsAt)}`}
    </>
  );
  return (
    <>
      <Heading title={title} detail={detail}>
        <SaleControls voucher={voucher} />
      </Heading>
      {sale && <SaleProgress sale={sale} />}
      {(sale?.draw || sale?.waitingList || showsLine) && (
        <nav className="tabs" aria-label="Lists">
          <Link to={`/sales/${id}`} aria-current={!showsLine}>
            Its orders
          </Link>
          <Link to={`/sales/${id}?list=line`} aria-current={showsLine}>
            Its line
          </Link>
        </nav>
      )}
      {sale && (showsLine ? <Entries sale={sale} /> : <Orders voucherId={id} />)}
      <Terms voucher={voucher} />
    </>
  );
}
