import type { ReactElement } from "react";
import type { OrderFilter } from "../../generated/graphql";
import { useApi } from "../api/context";
import type { Problem } from "../api/problems";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";

/** Saves the matching orders as a spreadsheet, and only if it arrived whole. */
export function Download({ filter, label = "Download CSV" }: { filter: OrderFilter; label?: string }): ReactElement {
  const { get } = useApi();
  const given = Object.entries(filter).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  const url = `/orders.csv?${new URLSearchParams(given)}`;
  const { busy, refusal, run } = useAction(url);

  async function download(): Promise<Problem[]> {
    try {
      const response = await get(url);
      if (!response.ok) return ((await response.json()) as { errors: Problem[] }).errors;
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: "orders.csv" }).click();
      URL.revokeObjectURL(href);
      return [];
    } catch {
      return [{ message: "The file did not arrive whole, so nothing was saved." }];
    }
  }

  return (
    <>
      <button aria-disabled={busy} onClick={() => run(download)}>
        {label}
      </button>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
    </>
  );
}
