import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SaleFragment, SalePageQuery } from "../../generated/graphql";
import { useLiveSale } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { formatMoney, formatTime } from "../format";
import { href } from "../route";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Orders } from "./Orders";
import { SaleControls } from "./SaleControls";
import { SaleProgress } from "./SaleProgress";

const SALE_PAGE = graphql(`
  query SalePage($voucherId: ID!) {
    voucher(id: $voucherId) {
      id
      title
      listed
      price {
        amount
        currency
      }
      shop {
        id
        name
      }
      sale {
        ...Sale
      }
    }
  }
`);

export function SalePage({ voucherId }: { voucherId: string }): ReactElement {
  const load = useLoad(SALE_PAGE, { voucherId });
  return (
    <Loaded load={load}>
      {({ voucher }) =>
        voucher?.sale ? (
          <>
            <LiveSale voucher={voucher} loaded={voucher.sale} onListed={load.reload} />
            <Orders voucherId={voucher.id} free={Number(voucher.price.amount) === 0} />
          </>
        ) : (
          <Empty title="There is no such sale" />
        )
      }
    </Loaded>
  );
}

interface Props {
  voucher: NonNullable<SalePageQuery["voucher"]>;
  loaded: SaleFragment;
  onListed: () => void;
}

function LiveSale({ voucher: { id, title, listed, price, shop }, loaded, onListed }: Props): ReactElement {
  const sale = useLiveSale(loaded);
  const detail = (
    <>
      <Badge value={listed ? sale.state : "UNLISTED"} /> Voucher {id} at{" "}
      <a href={href({ section: "buy", id: shop.id })}>{shop.name}</a> · {formatMoney(price)} ·{" "}
      {formatTime(sale.beginsAt)} to {formatTime(sale.endsAt)}
    </>
  );
  return (
    <>
      <Heading title={title} detail={detail}>
        <SaleControls sale={sale} listed={listed} onListed={onListed} />
      </Heading>
      <SaleProgress sale={sale} />
    </>
  );
}
