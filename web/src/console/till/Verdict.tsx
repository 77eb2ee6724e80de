import type { ReactElement } from "react";
import { Link } from "react-router";
import { useRights } from "../auth/rights";
import { formatEnum, formatMoney, formatSecond, formatTime, formatValidity } from "../format";
import type { Wording } from "../ui/Notice";
import type { Scan } from "./useScans";

export function Verdict({ scan, isEarlier }: { scan: Scan; isEarlier?: boolean }): ReactElement {
  const { manages } = useRights();
  const { tone, title, detail } = wordScan(scan);
  const order = scan.answer?.order;
  const validity = order && formatValidity({ from: order.usableFrom, until: order.usableUntil });
  return (
    // Only the present customer's verdict is ever green.
    <article className={`notice ${isEarlier && tone === "good" ? "plain" : tone}`} aria-label={scan.code}>
      <div>
        <h2>{title}</h2>
        <small>
          <code>{scan.code}</code> · {formatSecond(scan.atMs)}
        </small>
        {detail && <p>{detail}</p>}
        {order && (
          <p>
            {order.offer.title}, worth {formatMoney(order.offer.value)} at {order.voucher.shop.name}
          </p>
        )}
        {order && !isEarlier && (
          <small className="rules">
            {[order.offer.subtitle, order.offer.rules, validity && `Usable ${validity}`].filter(Boolean).join("\n")}
          </small>
        )}
        {order?.redeemedAt && manages(order.voucher.shop.id) && (
          <small>
            <Link to={`/orders?id=${order.id}`}>A mistake? Open the order</Link>
          </small>
        )}
      </div>
    </article>
  );
}

function wordScan({ answer, failure, endedAtMs }: Scan): Wording {
  if (!endedAtMs) return { tone: "wait", title: "Checking…", detail: "" };
  if (!answer)
    return { tone: "wait", title: "No answer", detail: `${failure} Scan the same code again, which is safe.` };
  const { order, userErrors } = answer;
  const [refusal] = userErrors;
  if (!refusal) return { tone: "good", title: "Redeemed", detail: "" };

  const refused = (detail: string): Wording => ({ tone: "bad", title: "Not redeemed", detail });
  if (refusal.code === "NOT_FOUND") return refused("No order of this shop has that code.");
  if (!order) return refused(refusal.message);
  if (order.redeemedAt) return refused(`It was already used on ${formatSecond(order.redeemedAt)}.`);
  if (order.voucher.sale?.cancelledAt) return refused("The sale was called off.");
  if (order.status !== "PAID" && order.status !== "CONFIRMED") {
    return refused(`The order is ${formatEnum(order.status).toLowerCase()}.`);
  }
  // The server would name these times in UTC.
  const { usableFrom, usableUntil } = order;
  if (usableFrom && endedAtMs < Date.parse(usableFrom))
    return refused(`It cannot be used before ${formatTime(usableFrom)}.`);
  if (usableUntil && endedAtMs >= Date.parse(usableUntil))
    return refused(`It could be used until ${formatTime(usableUntil)}.`);
  return refused(refusal.message);
}
