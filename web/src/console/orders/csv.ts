/** Text that /orders.csv leaves unmarked: it begins with a letter, and is neither a date nor a truth value. */
const PLAIN = /^(?!true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d)\p{Alphabetic}/iu;

/**
 * A cell of /orders.csv without the apostrophes that keep a spreadsheet from misreading it. One that the export would not
 * have put there, as in "'t Hooft", is part of the text.
 */
export function unmarked(cell: string): string {
  const rest = cell.startsWith("'") && !PLAIN.test(cell.slice(1)) ? cell.slice(1) : cell;
  return rest.replace(/([;\t\r\n])'/g, "$1");
}
