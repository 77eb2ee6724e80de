import { type ComponentProps, type ReactElement, type ReactNode, use, useId, useState } from "react";
import { formatTime, formatZone, localTime } from "../format";
import { DEVICE_LOCALE, t } from "../i18n";
import { DraftContext, useWasTicked } from "./draft";
import { PlacedProblems } from "./Form";
import { writeNumber } from "./numbers";

interface Props<Value = string> extends Omit<ComponentProps<"input">, "defaultValue" | "children"> {
  name: string;
  label: string;
  hint?: string;
  /** Only the first counts, so that a refresh changes nothing under the typist's hands. */
  initial?: Value | null;
}

/** With `lines` it is a text area, and with `options` a list to choose from. */
export function Field(props: Props & { lines?: number; options?: ReactNode }): ReactElement {
  const { label, hint, initial, lines, options, ...input } = props;
  const id = useId();
  const [first] = useState(initial ?? "");
  const [defaultValue] = useState(use(DraftContext)[props.name]?.[0] ?? first);
  const problem = use(PlacedProblems)
    .find(({ control }) => control?.id === id)
    ?.words();
  const note = problem ?? hint;
  const { name, required } = input;
  const common = {
    id,
    name,
    required,
    defaultValue,
    "data-label": label,
    "data-initial": first,
    "aria-invalid": !!problem,
    "aria-describedby": note && `${id}-note`,
  };
  return (
    <div className="field">
      <label htmlFor={id}>{required ? label : t("{label} (optional)", { label })}</label>
      {lines ? (
        <textarea rows={lines} {...common} />
      ) : options ? (
        <select {...common}>{options}</select>
      ) : (
        <input autoComplete="off" {...common} {...input} />
      )}
      {note && <small id={`${id}-note`}>{note}</small>}
    </div>
  );
}

/** Text, since `type="number"` drops the marks that it does not expect. */
export function NumberField({ initial, ...field }: Props<number | string>): ReactElement {
  return (
    <Field inputMode="decimal" initial={initial == null ? null : writeNumber(initial, DEVICE_LOCALE)} {...field} />
  );
}

/** The browser draws the field in its own language, so the hint repeats the time in the console's. */
export function TimeField({ initial, hint, ...field }: Props<number | string>): ReactElement {
  const [exact] = useState(typeof initial === "string" ? initial : undefined);
  const local = initial == null ? null : localTime(new Date(initial).getTime());
  const [typed, setTyped] = useState(use(DraftContext)[field.name]?.[0] ?? local);
  const [time, zone] = [new Date(typed ?? "").toJSON() as string | null, formatZone()];
  return (
    <Field
      type="datetime-local"
      max="9999-12-31T23:59"
      hint={time ? `${formatTime(time)} · ${zone}` : (hint ?? t("In {zone}", { zone }))}
      onChange={({ target }) => setTyped(target.value)}
      initial={local}
      data-exact={exact}
      {...field}
    />
  );
}

export function Checkbox({ label, hint, initial, ...input }: Props<boolean>): ReactElement {
  const id = useId();
  const [defaultChecked] = useState(useWasTicked(input.name) ?? !!initial);
  return (
    <div className="field checkbox">
      <input
        id={id}
        type="checkbox"
        data-label={label}
        defaultChecked={defaultChecked}
        aria-describedby={`${id}-note`}
        {...input}
      />
      <label htmlFor={id}>{label}</label>
      <small id={`${id}-note`}>{hint}</small>
    </div>
  );
}
