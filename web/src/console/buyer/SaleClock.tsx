import type { ReactElement, ReactNode } from "react";
import type { SaleFragment } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { t } from "../i18n";
import { Countdown } from "../ui/Countdown";

/** The countdowns of a sale that has not ended, and what is left of it. */
export function SaleClock({ sale, children }: { sale: SaleFragment; children?: ReactNode }): ReactElement | null {
  const hasBegun = useNow() >= Date.parse(sale.beginsAt);
  const [{ stock, remaining }, [wave]] = [sale, sale.waves];
  if (sale.state === "ENDED") return null;
  return (
    <div className="terms">
      {hasBegun ? (
        <Countdown label={t("Ends in")} to={sale.endsAt} />
      ) : (
        <Countdown label={sale.draw ? t("Drawn in") : t("Starts in")} to={sale.beginsAt} />
      )}
      {typeof remaining === "number" && (
        <span>
          {!hasBegun && wave
            ? t("{stock, number} in all, {remaining, number} at the start", { stock, remaining })
            : t("{count, number} left", { count: remaining })}
        </span>
      )}
      {hasBegun && wave && <Countdown label={t("{count, number} more in", { count: wave.units })} to={wave.at} />}
      {children}
    </div>
  );
}
