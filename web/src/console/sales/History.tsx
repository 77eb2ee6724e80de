import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { formatMoney, formatSecond } from "../format";
import { type Message, t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";

const HISTORY = graphql(`
  query History($id: ID!, $after: String) {
    voucher(id: $id) {
      history(first: 10, after: $after) {
        nodes {
          at
          by
          action
          fields {
            name
            before
            after
          }
        }
        pageInfo {
          ...Page
        }
      }
    }
  }
`);

const TEXTS = ["title", "subtitle", "rules", "audience.role"];

const NAMES: Record<string, Message> = {
  createVoucher: "Created",
  updateVoucher: "Voucher edited",
  updateSale: "Sale edited",
  cancelSale: "Called off",
  extendOrders: "Given more time",
  import: "Imported",
  title: "Title",
  subtitle: "Subtitle",
  rules: "Rules",
  price: "Price",
  value: "Value",
  "validity.from": "Usable from",
  "validity.until": "Usable until",
  "validity.days": "Usable for days",
  "extension.until": "Usable until",
  "extension.orders": "Orders",
  alsoAt: "Also taken at",
  listed: "Listed",
  blocked: "Blocked",
  stock: "Stock",
  beginsAt: "Begins",
  endsAt: "Ends",
  paused: "Paused",
  paymentWindowSeconds: "Seconds to pay",
  "draw.entriesOpenAt": "Entries open",
  waitingList: "Waiting list",
  "audience.role": "Only for the role",
  "audience.until": "For everybody from",
  waves: "Waves",
  perBuyer: "Most for one buyer",
  retries: "Further tries",
  cancelledAt: "Called off on",
};

function nameOf(name: string): string {
  return NAMES[name] ? t(NAMES[name]) : name;
}

/** A merchant's own text stays as it is. */
function show(name: string, value: string | null | undefined): string {
  if (!value || TEXTS.includes(name)) return value ?? "–";
  if (value === "true" || value === "false") return value === "true" ? t("Yes") : t("No");
  const [, amount, currency] = /^([\d.]+) ([A-Z]{3})$/.exec(value) ?? [];
  if (amount && currency) return formatMoney({ amount, currency });
  return value.replaceAll(" at ", " · ").replace(/\d{4}-\S+?Z/g, (time) => formatSecond(time));
}

export function History({ id }: { id: string }): ReactElement {
  const pages = usePages();
  return (
    <section className="card" aria-label={t("History")}>
      <h2>{t("History")}</h2>
      <Loaded load={useLoad(HISTORY, { id, after: pages.after })}>
        {({ voucher }) =>
          voucher?.history && (
            <>
              {voucher.history.nodes.length === 0 && <Empty title={t("Nothing yet")} />}
              {voucher.history.nodes.map(({ at, by, action, fields }) => (
                <article key={at + action} className="change">
                  <p>
                    <strong>{nameOf(action)}</strong> <span className="muted">{`${by} · ${formatSecond(at)}`}</span>
                  </p>
                  <Facts
                    facts={fields.map(({ name, before, after }) => [
                      nameOf(name),
                      before ? `${show(name, before)} → ${show(name, after)}` : show(name, after),
                    ])}
                  />
                </article>
              ))}
              <Pager pages={pages} page={voucher.history.pageInfo} />
            </>
          )
        }
      </Loaded>
    </section>
  );
}
