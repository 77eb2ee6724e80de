import { type ReactElement, useEffect, useRef, useState } from "react";
import { useNow } from "../api/clock";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { ShopName } from "../shops/OwnShops";
import { useAddress } from "../ui/address";
import { Heading } from "../ui/Heading";
import { type Scan, useScans } from "./useScans";
import { Verdict } from "./Verdict";

/** A verdict that stood longer could be taken for the next customer's, whose scan went astray. */
const STANDS_MS = 20_000;
const LONGEST_CODE = 100;

/** A scan is booked to a shop, so a cashier who works in several says once which this is. An admin need not. */
export function Till(): ReactElement {
  const [{ id, isAdmin, tills }, address] = [useRights(), useAddress()];
  const [remembered] = useState(localStorage.getItem(`till:${id}`));
  const asked = address.get("shop") ?? (isAdmin ? null : tills.length === 1 ? tills[0]! : remembered);
  const shopId = asked && (isAdmin || tills.includes(asked)) ? asked : null;

  function choose(shopId: string): void {
    localStorage.setItem(`till:${id}`, shopId);
    address.set("shop", shopId, true);
  }

  const detail = shopId ? (
    <ShopName id={shopId} />
  ) : isAdmin ? (
    t("For every shop")
  ) : (
    t("Choose the shop that you are in.")
  );
  return (
    <div className="narrow till">
      <Heading title={t("Till")} detail={detail}>
        {!isAdmin && tills.length > 1 && (
          <select aria-label={t("Shop")} value={shopId ?? ""} onChange={({ target }) => choose(target.value)}>
            <option value="" disabled />
            {tills.map((id) => (
              <option key={id} value={id}>
                <ShopName id={id} />
              </option>
            ))}
          </select>
        )}
      </Heading>
      {(shopId || isAdmin) && <Scanner key={shopId} shopId={shopId} />}
    </div>
  );
}

function Scanner({ shopId }: { shopId: string | null }): ReactElement {
  const [{ scans, scan, turnPage }, nowMs] = [useScans(shopId), useNow()];
  const field = useRef<HTMLInputElement>(null);

  // A scanner is a keyboard, and types wherever the focus is.
  useEffect(() => {
    const catchScan = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
      if (ctrlKey || metaKey ? key === "v" : /^\S$/u.test(key)) field.current?.focus();
    };
    addEventListener("keydown", catchScan);
    return () => removeEventListener("keydown", catchScan);
  }, []);

  function submit(input: HTMLInputElement): void {
    const typed = input.value.trim();
    input.value = "";
    // A phone's keyboard would cover the verdict.
    if (matchMedia("(pointer: coarse)").matches) input.blur();
    else input.focus();
    if (typed) void scan(typed);
  }

  const stands = ({ isPast, endedAtMs }: Scan): boolean => !isPast && nowMs - (endedAtMs ?? nowMs) < STANDS_MS;
  const [standing, earlier] = [scans.filter(stands), scans.filter((it) => !stands(it))];
  return (
    <>
      {/* Above the field, which a phone keeps above its keyboard. */}
      <section className="verdicts" aria-label={t("Verdicts")} aria-live="assertive">
        {standing.length === 0 && <p className="muted">{t("Scan or type the buyer’s code.")}</p>}
        {standing.toReversed().map((it) => (
          <Verdict key={it.key} scan={it} />
        ))}
      </section>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(field.current!);
        }}
      >
        <input
          ref={field}
          aria-label={t("Code")}
          placeholder={t("Code")}
          autoComplete="off"
          autoCapitalize="characters"
          enterKeyHint="go"
          spellCheck={false}
          maxLength={LONGEST_CODE}
          autoFocus
          onChange={turnPage}
        />
        <button className="primary">{t("Redeem")}</button>
      </form>
      {earlier.length > 0 && (
        <section className="stack" aria-label={t("Earlier scans")}>
          <h2>{t("Earlier scans")}</h2>
          {earlier.map((it) => (
            <Verdict key={it.key} scan={it} isEarlier />
          ))}
        </section>
      )}
    </>
  );
}
