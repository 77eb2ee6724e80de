import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { ShopName } from "../shops/OwnShops";
import { usePaused } from "../ui/Search";

const POLL_MS = 60_000;

const FIND_BRANCHES = graphql(`
  query FindBranches($name: String!) {
    shops(filter: { name: $name }, first: 10) {
      nodes {
        id
        name
      }
    }
  }
`);

interface Branch {
  id: string;
  name?: string;
}

/** The further shops that take a voucher. A manager picks from their own, and an admin searches all. */
export function BranchFields({ shopId, initial = [] }: { shopId: string; initial?: Branch[] }): ReactElement | null {
  const { isAdmin, managed } = useRights();
  const [[first], [kept, keep], [typed, setTyped]] = [useState(initial), useState(initial), useState("")];
  const name = usePaused(typed.trim());
  const found = useLoad(FIND_BRANCHES, name ? { name } : null, POLL_MS).answer?.data.shops.nodes ?? [];
  const all: Branch[] = [...kept, ...managed.map((id) => ({ id })), ...found];
  const offered = all.filter(({ id }, place) => id !== shopId && all.findIndex((it) => it.id === id) === place);
  if (!isAdmin && offered.length === 0) return null;

  // What is ticked must outlast the next search.
  const search = (text: string, fieldset: HTMLElement): void => {
    keep(
      offered.filter(({ id }) => fieldset.querySelector(`[value="${id}"]:checked`) ?? first.some((it) => it.id === id)),
    );
    setTyped(text);
  };
  return (
    <fieldset>
      <legend>{t("Also taken at")}</legend>
      {isAdmin && (
        <input
          type="search"
          aria-label={t("Find a branch")}
          placeholder={t("Find a branch")}
          maxLength={255}
          value={typed}
          onChange={({ target }) => search(target.value, target.parentElement!)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      {offered.map(({ id, name }) => (
        <label key={id}>
          <input type="checkbox" name="alsoAt" value={id} defaultChecked={first.some((it) => it.id === id)} />
          {name ?? <ShopName id={id} />}
        </label>
      ))}
    </fieldset>
  );
}
