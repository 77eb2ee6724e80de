import type { Problem } from "../api/problems";
import { formatList } from "../format";
import { t } from "../i18n";
import { labelOfField } from "./names";

type Fields = Record<string, unknown>;

/** The API replaces a validity whole, but its parts do not depend on each other. So two people can edit one each. */
const GROUPS: Record<string, string[]> = { validity: ["from", "until", "days"] };

function pathsOf(name: string): string[] {
  return GROUPS[name]?.map((part) => `${name}.${part}`) ?? [name];
}

function valueAt(fields: unknown, path: string): unknown {
  return path.split(".").reduce((value, name) => (value as Fields | null)?.[name] ?? null, fields);
}

/** Takes "1.5" for "1.50", and one time for the same in another spelling, as the API does. */
function isSame(one: unknown, other: unknown): boolean {
  const plain = (name: string, value: unknown): unknown => {
    if (name === "amount") return Number(value);
    return typeof value === "string" && /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) ? Date.parse(value) : value;
  };
  return JSON.stringify(one, plain) === JSON.stringify(other, plain);
}

/** Saves only what a form has changed, and never replaces somebody else's change without saying so. */
export class Edits<Input> {
  /** What the form began with, and then each input that got no answer, and so may have been saved. */
  private readonly earlier: Input[];

  /** The values of somebody else that the user has been told of, by their paths. */
  private readonly told = new Map<string, unknown>();

  /** `seen` is what was stored when the form opened, in the shape of its input. */
  constructor(
    first: Input,
    private readonly seen: unknown,
  ) {
    this.earlier = [first];
  }

  /**
   * `latest` is what is stored now. If somebody else has changed a field that the form changes too, nothing is sent,
   * and the answer says so. The next call then replaces their change.
   */
  async save(input: Input, latest: object, send: (changes: Partial<Input>) => Promise<Problem[]>): Promise<Problem[]> {
    const differs = (path: string, one: unknown, other: unknown): boolean =>
      !isSame(valueAt(one, path), valueAt(other, path));
    const isEdited = (path: string): boolean => this.earlier.some((old) => differs(path, input, old));
    const names = Object.keys(input as Fields).filter((name) => pathsOf(name).some(isEdited));

    const known = [this.seen, input, ...this.earlier.slice(1)];
    const isNews = (path: string): boolean =>
      known.every((fields) => differs(path, fields, latest)) && !isSame(this.told.get(path), valueAt(latest, path));
    const clashes = names.flatMap(pathsOf).filter(isEdited).filter(isNews);
    if (clashes.length > 0) {
      for (const path of clashes) this.told.set(path, valueAt(latest, path));
      return [{ words: () => wordClashes(clashes) }];
    }

    const merged = (name: string): unknown => {
      if (!GROUPS[name]) return valueAt(input, name);
      const parts = pathsOf(name).map((path) => valueAt(isEdited(path) ? input : latest, path));
      const group = Object.fromEntries(GROUPS[name].map((part, place) => [part, parts[place]]));
      return parts.some((part) => part !== null) ? group : null;
    };
    const problems = await send(Object.fromEntries(names.map((name) => [name, merged(name)])) as Partial<Input>);
    if (problems.some(({ inDoubt }) => inDoubt)) this.earlier.push(input);
    return problems;
  }
}

function wordClashes(paths: string[]): string {
  return t(
    "Since you opened this form, somebody else has changed: {fields}. Nothing was saved. Reload to see their change, or save again to replace it.",
    { fields: formatList(paths.map(labelOfField)) },
  );
}
