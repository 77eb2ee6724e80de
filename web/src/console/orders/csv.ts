/** A cell of /orders.csv without the apostrophes that keep a spreadsheet from misreading it. */
export function unmarked(cell: string): string {
  return cell.replace(/(^|[;\t\r\n])'/g, "$1");
}
