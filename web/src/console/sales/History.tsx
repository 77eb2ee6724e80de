import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { formatSecond } from "../format";
import { t } from "../i18n";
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

function nameOf(name: string): string {
  const names: Record<string, string> = {
    createVoucher: t("Created"),
    updateVoucher: t("Voucher edited"),
    updateSale: t("Sale edited"),
    cancelSale: t("Called off"),
    import: t("Imported"),
    title: t("Title"),
    subtitle: t("Subtitle"),
    rules: t("Rules"),
    price: t("Price"),
    value: t("Value"),
    "validity.from": t("Usable from"),
    "validity.until": t("Usable until"),
    "validity.days": t("Usable for days"),
    alsoAt: t("Also taken at"),
    listed: t("Listed"),
    blocked: t("Blocked"),
    stock: t("Stock"),
    beginsAt: t("Begins"),
    endsAt: t("Ends"),
    paused: t("Paused"),
    paymentWindowSeconds: t("Seconds to pay"),
    "draw.entriesOpenAt": t("Entries open"),
    waitingList: t("Waiting list"),
    "audience.role": t("Only for the role"),
    "audience.until": t("For everybody from"),
    waves: t("Waves"),
    perBuyer: t("Most for one buyer"),
    retries: t("Further tries"),
    cancelledAt: t("Called off on"),
  };
  return names[name] ?? name;
}

/** A merchant's own text stays as it is. */
function show(name: string, value: string | null | undefined): string {
  if (!value || TEXTS.includes(name)) return value ?? "–";
  if (value === "true" || value === "false") return value === "true" ? t("Yes") : t("No");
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
