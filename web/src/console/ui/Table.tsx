import { type ReactElement, type ReactNode, use, useState } from "react";
import { AskedContext, Turning } from "../api/context";
import { t } from "../i18n";

interface Props<Row> {
  headings: string[];
  rows: Row[];
  /** Bare numbers need their headings, so on a phone such a table keeps its columns. */
  isFigures?: boolean;
  /** A row's cells. */
  children: (row: Row) => ReactNode;
}

/** A table whose rows keep their places while the pointer is on it. Only a change of one's own lets them move. */
export function Table<Row extends { id: string }>({ headings, rows, isFigures, children }: Props<Row>): ReactElement {
  const { epoch } = use(AskedContext);
  const isTurning = use(Turning);
  const [held, hold] = useState<{ rows: Row[]; epoch: number }>();
  if (held && isTurning) hold(undefined);
  else if (held && held.epoch !== epoch) hold({ rows, epoch });

  const shown = held?.rows.map((old) => rows.find(({ id }) => id === old.id) ?? old) ?? rows;
  const isBehind = shown.length !== rows.length || shown.some((row, place) => row !== rows[place]);
  return (
    <table
      className={isFigures ? "figures" : "records"}
      inert={isTurning}
      onPointerMove={() => held ?? hold({ rows, epoch })}
      onPointerLeave={() => hold(undefined)}
    >
      {isBehind && (
        <caption>
          <span>{t("The list has changed. Move the pointer off it to see how.")}</span>
        </caption>
      )}
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {shown.map((row) => (
          <tr key={row.id}>{children(row)}</tr>
        ))}
      </tbody>
    </table>
  );
}
