import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { IntlMessageFormat } from "intl-messageformat";
import ts from "typescript";
import CHINESE from "../src/console/i18n/zh-CN.json";

const CONSOLE = join(import.meta.dirname, "../src/console");
const SHOWN_ATTRIBUTES = ["label", "title", "hint", "action", "placeholder", "aria-label", "detail", "note", "alt"];
const NAMES = ["Flashgate", "MySQL", "English", "Enter"];

const nodes: ts.Node[] = [];
function collect(node: ts.Node): void {
  nodes.push(node);
  ts.forEachChild(node, collect);
}
for (const file of readdirSync(CONSOLE, { recursive: true, encoding: "utf8" }).filter((it) => /\.tsx?$/.test(it))) {
  collect(ts.createSourceFile(file, readFileSync(join(CONSOLE, file), "utf8"), ts.ScriptTarget.Latest, true));
}
const literals = nodes.filter(ts.isStringLiteral);

function isInCallOf(name: string, node: ts.Node): boolean {
  return !!ts.findAncestor(node, (it) => ts.isCallExpression(it) && it.expression.getText() === name);
}

test("every text has its Chinese, and no Chinese is left over", () => {
  const sentences = literals.filter(({ text }) => /^[A-Z][a-z]/.test(text) && !NAMES.includes(text));
  const asked = literals.filter(
    ({ parent }) => ts.isCallExpression(parent) && ["t", "later"].includes(parent.expression.getText()),
  );
  assert.deepEqual(
    [...sentences, ...asked].map(({ text }) => text).filter((text) => !(text in CHINESE)),
    [],
  );
  const used = new Set(literals.map(({ text }) => text));
  assert.deepEqual(
    Object.keys(CHINESE).filter((text) => !used.has(text)),
    [],
  );
});

test("no markup holds words of its own", () => {
  const isShown = ({ parent }: ts.Node): boolean =>
    ts.isJsxAttribute(parent) && SHOWN_ATTRIBUTES.includes(parent.name.getText());
  const templates = nodes.filter(ts.isTemplateLiteralToken).filter((it) => !isInCallOf("graphql", it));
  const sentences = templates.filter(({ text }) => /^(?!Bearer)[A-Z][a-z]+ |[a-z] [a-z]+ /.test(text));
  const texts = [...nodes.filter(ts.isJsxText), ...literals.filter(isShown), ...sentences].map(({ text }) =>
    text.trim(),
  );
  assert.deepEqual(
    texts.filter((text) => /[a-z]/i.test(text) && !NAMES.includes(text)),
    [],
  );
});

test("a translation shows the values that its English does", () => {
  const valuesOf = (message: string): string[] => {
    const parts = new IntlMessageFormat(message, "en", undefined, { ignoreTag: true }).getAst();
    // Type 0 is plain text.
    return parts.flatMap((part) => (part.type && "value" in part ? [part.value] : [])).sort();
  };
  for (const [english, chinese] of Object.entries(CHINESE)) {
    assert.deepEqual(valuesOf(chinese), valuesOf(english), english);
    assert.match(chinese, /[\p{Script=Han}（]/u, english);
  }
});

test("every reason for a refusal has its words", () => {
  const table = readFileSync(join(import.meta.dirname, "../../docs/api.md"), "utf8")
    .split("### Reasons")[1]!
    .split("\n#")[0]!;
  const documented = table.split("\n").flatMap((row) => row.split("|")[2]?.match(/[A-Z_]{5,}/g) ?? []);
  const worded = nodes
    .filter(ts.isPropertyAssignment)
    .filter((it) => it.getSourceFile().fileName.endsWith("reasons.ts"));
  assert.ok(documented.length > 0);
  assert.deepEqual(
    worded.map(({ name }) => name.getText()),
    documented,
  );
});
