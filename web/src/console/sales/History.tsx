import type { ReactElement, ReactNode } from "react";
import { graphql } from "../../generated";
import type { ChangedField } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatMoney, formatSecond } from "../format";
import { labelOfField } from "../forms/names";
import { type Message, t } from "../i18n";
import { ShopName } from "../shops/OwnShops";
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
const MOST_BRANCHES_NAMED = 20;

const ACTIONS: Record<string, Message> = {
  createVoucher: "Created",
  updateVoucher: "Voucher edited",
  updateSale: "Sale edited",
  updateShop: "Its shop was blocked",
  cancelSale: "Called off",
  extendOrders: "Given more time",
  import: "Imported",
};

/** A merchant's own text stays as it is. */
function show(name: string, value: string | null | undefined): string {
  if (!value || TEXTS.includes(name)) return value ?? "–";
  if (value === "true" || value === "false") return value === "true" ? t("Yes") : t("No");
  const [, amount, currency] = /^([\d.]+) ([A-Z]{3})$/.exec(value) ?? [];
  if (amount && currency) return formatMoney({ amount, currency });
  const lines = value.replaceAll(", ", "\n");
  return name === "images"
    ? lines
    : lines.replaceAll(" at ", " · ").replace(/\d{4}-\S+?Z/g, (time) => formatSecond(time));
}

function describe({ name, before, after }: ChangedField): ReactNode {
  if (name === "alsoAt") return <BranchChanges before={before?.split(", ") ?? []} after={after?.split(", ") ?? []} />;
  const arrow = name === "waves" || name === "images" ? "\n↓\n" : " → ";
  return before ? show(name, before) + arrow + show(name, after) : show(name, after);
}

/** The branches that came, with a plus, and those that went, with a minus. */
function BranchChanges({ before, after }: { before: string[]; after: string[] }): ReactElement {
  const changed = [...after.filter((id) => !before.includes(id)), ...before.filter((id) => !after.includes(id))];
  const count = changed.length - MOST_BRANCHES_NAMED;
  return (
    <>
      {changed.slice(0, MOST_BRANCHES_NAMED).map((id) => (
        <div key={id}>
          {after.includes(id) ? "+" : "−"} <ShopName id={id} />
        </div>
      ))}
      {count > 0 && t("and {count, number} more", { count })}
    </>
  );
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
                    <strong>{ACTIONS[action] ? t(ACTIONS[action]) : action}</strong>{" "}
                    <span className="muted">{`${by} · ${formatSecond(at)}`}</span>
                  </p>
                  <Facts facts={fields.map((field) => [labelOfField(field.name), describe(field)])} />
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
