import type { ReactElement } from "react";
import { CombinedError } from "urql";
import type { OrderFilter } from "../../generated/graphql";
import { useApi } from "../api/context";
import { describeError } from "../api/errors";
import type { Problem } from "../api/problems";
import { TIME_ZONE } from "../format";
import { later, t } from "../i18n";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";

/** Saves the matching orders as a spreadsheet, and only if it arrived whole. */
export function Download({ filter, name }: { filter: OrderFilter; name: string }): ReactElement {
  const { get } = useApi();
  const given = Object.entries({ ...filter, timeZone: TIME_ZONE }).flatMap(([name, value]) =>
    value == null ? [] : [[name, String(value)]],
  );
  const url = `/orders.csv?${new URLSearchParams(given)}`;
  const { busy, refusal, run } = useAction(url);

  async function download(): Promise<Problem[]> {
    try {
      const response = await get(url);
      if (!response.ok) {
        const { errors } = (await response.json()) as { errors: Error[] };
        return [{ words: () => describeError(new CombinedError({ graphQLErrors: errors })) }];
      }
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: `orders-${name}.csv` }).click();
      URL.revokeObjectURL(href);
      return [];
    } catch {
      return [{ words: later("The file did not arrive whole, so nothing was saved.") }];
    }
  }

  return (
    <>
      <button aria-disabled={busy} onClick={() => run(download)}>
        {t("Download CSV")}
      </button>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
    </>
  );
}
