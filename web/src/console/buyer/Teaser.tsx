import type { ReactElement } from "react";
import { Link } from "react-router";
import type { SaleFragment, ShelfFragment, VoucherFragment } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { formatDistance } from "../format";
import { Badge } from "../ui/Badge";
import { Picture } from "../ui/Picture";
import { Price } from "./Price";
import { SaleClock } from "./SaleClock";
import { restrictionAt } from "./state";

export type Teased = VoucherFragment & Pick<ShelfFragment["edges"][number], "distanceMeters" | "nearestShop">;

/** A voucher on a shelf, as a link to its page. Near the buyer it names the closest shop that takes it. */
export function Teaser({ voucher }: { voucher: Teased }): ReactElement {
  const { id, title, images, shop, price, value, sale, nearestShop, distanceMeters } = voucher;
  const distance = typeof distanceMeters === "number" && formatDistance(distanceMeters);
  return (
    <article className="card teaser" aria-label={title}>
      <Picture images={[...images, ...shop.images]} />
      {sale && <Marks sale={sale} />}
      <div>
        <Link to={`/voucher/${id}`}>{title}</Link>
        <small className="muted">{[(nearestShop ?? shop).name, distance].filter(Boolean).join(" · ")}</small>
        <Price price={price} value={value} />
      </div>
      {sale && <SaleClock sale={sale} />}
    </article>
  );
}

function Marks({ sale }: { sale: SaleFragment }): ReactElement {
  const [{ state, draw, waitingList }, nowMs] = [sale, useNow()];
  return (
    <span className="badges">
      {state !== "OPEN" && <Badge value={state === "UPCOMING" && draw ? "DRAW" : state} />}
      {state === "SOLD_OUT" && waitingList && <Badge value="LINE" />}
      {restrictionAt(nowMs, sale) && <Badge value="MEMBERS" />}
    </span>
  );
}
