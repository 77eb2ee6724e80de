import {
  getNamedType,
  getNullableType,
  type GraphQLField,
  type GraphQLInputType,
  type GraphQLObjectType,
  type GraphQLSchema,
  isEnumType,
  isInputObjectType,
  isListType,
  isNonNullType,
  isObjectType,
} from "graphql";

/** The mutations that leave the sample data in place, and log each run. */
const MUTATIONS = ["createShop", "updateShop", "createVoucher", "updateSale", "payOrder", "redeemOrder"];
const DEEPEST = 3;
/** As JSON, which keeps 1.0 apart from 1. All are GraphQL literals too. */
const SAMPLES: Record<string, string[]> = {
  ID: ["1", '"1"'],
  Int: ["1", "2"],
  Float: ["1", "2.5", "3e0"],
  String: ['"CNY"', '"Taco \\ud83c\\udf2e"'],
  Boolean: ["true", "false"],
  DateTime: ['"2099-01-01T00:00:00Z"'],
  Decimal: ['"47.50"', "12"],
};
const ODD_VALUES = ["null", "1.0", "1.5", "2e0", "2147483648", "1e30", "true", '"tomorrow"', '"1"', "[]", "[[1]]", "{}"];
const ODD_SELECTIONS = [
  "colour",
  "...Missing",
  "... on Money { amount }",
  "__typename { id }",
  "__typename(a: 1)",
  "__typename @skip",
  "__typename @skip(if: false) @skip(if: false)",
  "__typename @skip(if: $undefined)",
  "__typename @loud",
  "id: __typename",
];

/** Makes a random request for a schema. About half have a mistake somewhere. */
export class Request {
  readonly query: string;
  /** As JSON. */
  readonly variables: string;
  private readonly definitions: string[] = [];
  private readonly values: string[] = [];
  private readonly fragments: { name: string; on: string; text: string }[] = [];
  private readonly lastArguments = new Map<GraphQLField<unknown, unknown>, string>();

  constructor(
    private readonly schema: GraphQLSchema,
    private seed: number,
  ) {
    const root = this.chance(0.4) ? schema.getMutationType() : schema.getQueryType();
    if (!root) throw new Error("the schema lacks a root type");
    const selections = this.selections(root, 0);
    if (this.chance(0.02)) this.definitions.push("$unused: Int");
    const head = root.name.toLowerCase() + (this.definitions.length ? `(${this.definitions.join(", ")})` : "");
    const fragments = this.fragments.map(({ name, on, text }) => `fragment ${name} on ${on} ${text}`);
    this.query = [`${head} ${selections}`, ...fragments].join("\n");
    this.variables = `{${this.values.join(",")}}`;
  }

  /** From 0 up to 1, by the Park-Miller generator. */
  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }

  private chance(share: number): boolean {
    return this.random() < share;
  }

  private pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)] as Item;
  }

  private some(most: number, make: () => string): string[] {
    return Array.from({ length: 1 + Math.floor(this.random() * most) }, make);
  }

  private selections(type: GraphQLObjectType, depth: number): string {
    return `{ ${this.some(3, () => this.selection(type, depth)).join(" ")} }`;
  }

  private selection(type: GraphQLObjectType, depth: number): string {
    if (this.chance(0.005)) return this.pick(ODD_SELECTIONS);
    if (depth < DEEPEST && this.chance(0.3)) return this.fragment(type, depth + 1);
    const all = Object.values(type.getFields()).filter(({ name }) => type.name !== "Mutation" || MUTATIONS.includes(name));
    const fields = all.filter((field) => depth < DEEPEST || !isObjectType(getNamedType(field.type)));
    if (fields.length === 0 || this.chance(0.05)) return "__typename";
    // A field that has been selected comes again more often, so that there is something to merge.
    const known = fields.filter((field) => this.lastArguments.has(field));
    const field = this.pick(known.length > 0 && this.chance(0.5) ? known : fields);
    const [alias, inner] = [this.chance(0.08) ? this.pick(["a: ", "b: "]) : "", getNamedType(field.type)];
    const head = alias + field.name + this.arguments(field) + this.directives();
    return isObjectType(inner) ? `${head} ${this.selections(inner, depth + 1)}` : head;
  }

  private fragment(type: GraphQLObjectType, depth: number): string {
    if (this.chance(0.4)) return `... ${this.pick(["", `on ${type.name}`])}${this.directives()} ${this.selections(type, depth)}`;
    if (this.chance(0.7) || !this.fragments.some(({ on }) => on === type.name)) {
      const text = this.selections(type, depth);
      this.fragments.push({ name: `F${this.fragments.length}`, on: type.name, text });
      return `...F${this.fragments.length - 1}${this.directives()}`;
    }
    return `...${this.pick(this.fragments.filter(({ on }) => on === type.name)).name}${this.directives()}`;
  }

  private directives(): string {
    const used = this.schema.getDirectives().filter(({ name }) => ["skip", "include"].includes(name) && this.chance(0.12));
    return used.map(({ name, args }) => ` @${name}(${args.map((it) => `if: ${this.value(it.type, "text")}`).join()})`).join("");
  }

  private arguments(field: GraphQLField<unknown, unknown>): string {
    let text = this.lastArguments.get(field);
    if (text === undefined || this.chance(0.05)) {
      const given = this.members(field.args, "text");
      text = given ? `(${given})` : "";
    }
    this.lastArguments.set(field, text);
    return text;
  }

  /** Arguments, or the fields of an input object. A made-up cursor would only fail the field. */
  private members(members: readonly { name: string; type: GraphQLInputType }[], form: Form): string {
    const given = members.filter(({ name, type }) => name !== "after" && this.chance(isNonNullType(type) ? 0.995 : 0.3));
    if (given.length > 0 && this.chance(0.01)) given.push({ ...this.pick(given), ...this.pick([{}, { name: "colour" }]) });
    const key = (name: string): string => (form === "json" ? `"${name}"` : name);
    return given.map(({ name, type }) => `${key(name)}: ${this.value(type, form)}`).join(", ");
  }

  private value(declared: GraphQLInputType, form: Form): string {
    if (form === "text" && this.chance(0.35)) return this.variable(declared);
    if (this.chance(0.025)) return this.pick(ODD_VALUES);
    const type = getNullableType(declared);
    if (isListType(type)) {
      const item = (): string => this.value(type.ofType, form === "text" ? "constant" : form);
      return this.chance(0.3) ? item() : `[${this.some(2, item).join(", ")}]`;
    }
    if (isInputObjectType(type)) return `{${this.members(Object.values(type.getFields()), form)}}`;
    if (isEnumType(type)) {
      const { name } = this.pick(type.getValues());
      return form === "json" || this.chance(0.05) ? `"${name}"` : name;
    }
    return this.pick(SAMPLES[type.name] ?? []);
  }

  private variable(type: GraphQLInputType): string {
    const name = `v${this.definitions.length}`;
    const hasDefault = this.chance(0.2);
    const declared = hasDefault ? `${String(getNullableType(type))} = ${this.value(type, "constant")}` : String(type);
    this.definitions.push(`$${name}: ${declared}`);
    if (this.chance(isNonNullType(type) && !hasDefault ? 0.99 : 0.6)) this.values.push(`"${name}": ${this.value(type, "json")}`);
    return `$${name}`;
  }
}

/** In a document, in a document without variables, or in the request's variables. */
type Form = "text" | "constant" | "json";
