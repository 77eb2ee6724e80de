import { type ReactElement, use, useState } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { DraftContext } from "../forms/draft";
import { t } from "../i18n";
import { useShop } from "../shops/OwnShops";
import { usePaused } from "../ui/Search";

const POLL_MS = 60_000;

const FIND_BRANCHES = graphql(`
  query FindBranches($name: String!, $after: String) {
    shops(filter: { name: $name }, first: 10, after: $after) {
      nodes {
        id
        name
        address
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

interface Branch {
  id: string;
  name?: string;
  address?: string;
}

/** The further shops that take a voucher. A manager picks from their own, and an admin searches all. */
export function BranchFields({ shopId, initial = [] }: { shopId: string; initial?: Branch[] }): ReactElement | null {
  const { isAdmin, managed } = useRights();
  const [first] = useState(use(DraftContext).alsoAt?.map((id): Branch => ({ id })) ?? initial);
  // `kept` is what stays on offer from earlier searches, and from earlier pages of this one.
  const [{ kept, typed, after }, setSearch] = useState({ kept: first, typed: "", after: null as string | null });
  const name = usePaused(typed.trim());
  const found = useLoad(FIND_BRANCHES, name ? { name, after } : null, POLL_MS).answer?.data.shops;
  const all: Branch[] = [...kept, ...managed.map((id) => ({ id })), ...(found?.nodes ?? [])];
  const offered = all.filter(({ id }, place) => id !== shopId && all.findIndex((it) => it.id === id) === place);
  if (!isAdmin && offered.length === 0) return null;

  const isFirst = (id: string): boolean => first.some((it) => it.id === id);
  const search = (typed: string, fieldset: HTMLElement): void => {
    const kept = offered.filter(({ id }) => fieldset.querySelector(`[value="${id}"]:checked`) ?? isFirst(id));
    setSearch({ kept, typed, after: null });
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
      {offered.map((branch) => (
        <label key={branch.id}>
          <input type="checkbox" name="alsoAt" value={branch.id} defaultChecked={isFirst(branch.id)} />
          <NameAndAddress branch={branch} />
        </label>
      ))}
      {found?.pageInfo.hasNextPage && (
        <button type="button" onClick={() => setSearch({ kept: offered, typed, after: found.pageInfo.endCursor! })}>
          {t("Show more")}
        </button>
      )}
    </fieldset>
  );
}

function NameAndAddress({ branch }: { branch: Branch }): string {
  const { name, address } = useShop(branch.name ? null : branch.id) ?? branch;
  return name ? `${name} · ${address}` : t("Shop {id}", { id: branch.id });
}
