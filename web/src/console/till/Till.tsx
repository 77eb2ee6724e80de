import { Fragment, type ReactElement, useEffect, useRef } from "react";
import { useNow } from "../api/clock";
import { useRights } from "../auth/rights";
import { ShopName } from "../shops/OwnShops";
import { Heading } from "../ui/Heading";
import { type Scan, useScans } from "./useScans";
import { Verdict } from "./Verdict";

/** A verdict that stood longer could be taken for the next customer's, whose scan went astray. */
const STANDS_MS = 20_000;
const LONGEST_CODE = 100;

export function Till(): ReactElement {
  const [{ isAdmin, tills }, { scans, scan, turnPage }, nowMs] = [useRights(), useScans(), useNow()];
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
    input.focus();
    if (typed) void scan(typed);
  }

  const stands = ({ isPast, endedAtMs }: Scan): boolean => !isPast && nowMs - (endedAtMs ?? nowMs) < STANDS_MS;
  const [standing, earlier] = [scans.filter(stands), scans.filter((it) => !stands(it))];
  const shops = tills.map((id, place) => (
    <Fragment key={id}>
      {place > 0 && ", "}
      <ShopName id={id} />
    </Fragment>
  ));
  return (
    <div className="narrow till">
      <Heading title="Till" detail={isAdmin ? "For every shop" : shops} />
      {/* Above the field, which a phone keeps above its keyboard. */}
      <section className="verdicts" aria-label="Verdicts" aria-live="assertive">
        {standing.length === 0 && <p className="muted">Scan or type the buyer’s code.</p>}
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
          aria-label="Code"
          placeholder="Code"
          autoComplete="off"
          autoCapitalize="characters"
          enterKeyHint="go"
          spellCheck={false}
          maxLength={LONGEST_CODE}
          autoFocus
          onChange={turnPage}
        />
        <button className="primary">Redeem</button>
      </form>
      {earlier.length > 0 && (
        <section className="stack" aria-label="Earlier scans">
          <h2>Earlier scans</h2>
          {earlier.map((it) => (
            <Verdict key={it.key} scan={it} isEarlier />
          ))}
        </section>
      )}
    </div>
  );
}
