import { type ReactElement, use, useState } from "react";
import type { WaveInput } from "../../generated/graphql";
import { DraftContext } from "../forms/draft";
import { NumberField, TimeField } from "../forms/Field";
import type { Values } from "../forms/values";
import { t } from "../i18n";

const MOST_WAVES = 100;

export function WaveFields({ initial = [] }: { initial?: WaveInput[] }): ReactElement {
  const draft = use(DraftContext);
  const drafted = Object.keys(draft).filter((name) => /^waves\.\d+\.at$/.test(name));
  const [rows, setRows] = useState<(Partial<WaveInput> & { key: number })[]>(
    [...initial, ...drafted.map(() => ({}))].map((wave, key) => ({ ...wave, key })),
  );
  // A row's fields are named by its place, which changes when one above it is removed. So only the first rows get the draft.
  const [firstRows] = useState(rows);
  const add = (): void => setRows([...rows, { key: Math.max(0, ...rows.map(({ key }) => key)) + 1 }]);
  return (
    <DraftContext value={rows === firstRows ? draft : {}}>
      {rows.map(({ key, at, units }, place) => (
        <div key={key} className="fields wave">
          <TimeField
            name={`waves.${place}.at`}
            label={t("Wave {number} comes", { number: place + 1 })}
            initial={at}
            required
          />
          <NumberField
            name={`waves.${place}.units`}
            label={t("Units in wave {number}", { number: place + 1 })}
            initial={units}
            inputMode="numeric"
            hint={t("Part of the stock")}
            required
          />
          <button type="button" onClick={() => setRows(rows.filter((row) => row.key !== key))}>
            {t("Remove")}
          </button>
        </div>
      ))}
      <div className="buttons">
        <button type="button" hidden={rows.length >= MOST_WAVES} onClick={add}>
          {t("Add a wave")}
        </button>
        <small className="muted">
          {t("What no wave holds is on sale from the start, so the first day needs no wave.")}
        </small>
      </div>
    </DraftContext>
  );
}

export function readWaves(values: Values, nowMs: number): WaveInput[] {
  const waves: WaveInput[] = [];
  for (let place = 0; values.has(`waves.${place}.at`); place++) {
    waves.push({ at: values.time(`waves.${place}.at`, nowMs)!, units: values.count(`waves.${place}.units`, 1)! });
  }
  return waves;
}
