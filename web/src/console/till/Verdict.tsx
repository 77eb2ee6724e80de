import { type ReactElement, useEffect, useRef } from "react";
import { Link } from "react-router";
import { describeError } from "../api/errors";
import { wordRefusal } from "../api/reasons";
import { useRights } from "../auth/rights";
import { formatMoney, formatSecond, formatTime, formatValidity } from "../format";
import { t } from "../i18n";
import type { Wording } from "../ui/Notice";
import type { Scan } from "./useScans";

export function Verdict({ scan, isEarlier }: { scan: Scan; isEarlier?: boolean }): ReactElement {
  const { manages } = useRights();
  const article = useRef<HTMLElement>(null);
  const { tone, title, detail } = wordScan(scan);
  const order = scan.answer?.order;
  const [shop, validity] = [
    order?.redeemedIn ?? order?.voucher.shop,
    order && formatValidity({ from: order.usableFrom, until: order.usableUntil }),
  ];

  // One that is taller than the screen shows from its top.
  useEffect(() => {
    const block = (article.current?.offsetHeight ?? 0) > innerHeight ? "start" : "nearest";
    if (!isEarlier) article.current?.scrollIntoView({ block });
  }, [isEarlier, scan.endedAtMs]);

  return (
    // Only the present customer's verdict is ever green.
    <article ref={article} className={`notice ${isEarlier && tone === "good" ? "plain" : tone}`} aria-label={scan.code}>
      <div>
        <h2>{title}</h2>
        <small>
          <code>{scan.code}</code> · {formatSecond(scan.atMs)}
        </small>
        {detail && <p>{detail}</p>}
        {order && shop && (
          <p>
            {t("{title}, worth {value} at {shop}", {
              title: order.offer.title,
              value: formatMoney(order.offer.value),
              shop: shop.name,
            })}
          </p>
        )}
        {order && !isEarlier && (
          <small className="rules">
            {[order.offer.subtitle, order.offer.rules, validity && t("Usable {when}", { when: validity })]
              .filter(Boolean)
              .join("\n")}
          </small>
        )}
        {order?.redeemedIn && [order.redeemedIn, order.voucher.shop].some(({ id }) => manages(id)) && (
          <small>
            <Link to={`/orders?id=${order.id}`}>{t("A mistake? Open the order")}</Link>
          </small>
        )}
      </div>
    </article>
  );
}

function wordScan({ answer, failure, endedAtMs }: Scan): Wording {
  if (!endedAtMs) return { tone: "wait", title: t("Checking…"), detail: "" };
  if (!answer) {
    return {
      tone: "wait",
      title: t("No answer"),
      detail: t("{cause} Scan the same code again, which is safe.", { cause: failure ? describeError(failure) : "" }),
    };
  }
  const [refusal] = answer.userErrors;
  if (!refusal) return { tone: "good", title: t("Redeemed"), detail: "" };

  const { redeemedAt, usableFrom, usableUntil } = answer.order ?? {};
  const withTime: Record<string, string | null | undefined> = {
    ALREADY_REDEEMED: redeemedAt && t("It was already used on {time}.", { time: formatSecond(redeemedAt) }),
    NOT_YET_USABLE: usableFrom && t("It cannot be used before {time}.", { time: formatTime(usableFrom) }),
    NO_LONGER_USABLE: usableUntil && t("It could be used until {time}.", { time: formatTime(usableUntil) }),
  };
  return { tone: "bad", title: t("Not redeemed"), detail: withTime[refusal.reason] ?? wordRefusal(refusal) };
}
