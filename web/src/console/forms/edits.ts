type Parts = Record<string, unknown>;

/** An object's members by name, or a list's items by their text. */
function partsOf(value: unknown): Parts {
  if (Array.isArray(value)) return Object.fromEntries(value.map((item: unknown) => [JSON.stringify(item), item]));
  return typeof value === "object" && value ? (value as Parts) : {};
}

function differences(one: unknown, other: unknown): string[] {
  const [ones, others] = [partsOf(one), partsOf(other)];
  const differs = (name: string): boolean =>
    JSON.stringify(ones[name] ?? null) !== JSON.stringify(others[name] ?? null);
  return Object.keys({ ...ones, ...others }).filter(differs);
}

/** What a form has changed. Saving only that undoes nobody else's change. */
export class Edits<Input> {
  /** `earlier` is what the form began with, and each input that may or may not have been saved since. */
  constructor(
    private readonly input: Input,
    private readonly earlier: Input[],
  ) {}

  /** The API replaces a list or an object whole. For those in `latest`, the edited parts are laid over it. */
  over(latest: Partial<Input> = {}): Partial<Input> {
    const names = this.earlier.flatMap((old) => differences(this.input, old)) as (keyof Input)[];
    return Object.fromEntries(
      names.map((name) => [name, name in latest ? this.merged(name, latest[name]) : this.input[name]]),
    ) as Partial<Input>;
  }

  private merged(name: keyof Input, latest: unknown): unknown {
    const [own, parts] = [this.input[name], { ...partsOf(latest) }];
    for (const part of this.earlier.flatMap((old) => differences(own, old[name])))
      parts[part] = partsOf(own)[part] ?? null;
    const given = Object.values(parts).filter((part) => part !== null);
    return Array.isArray(own) ? given : given.length > 0 ? parts : null;
  }
}
