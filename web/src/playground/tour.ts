import type { Session } from "../server";

interface Tab {
  query: string;
  variables?: string;
  headers?: string;
}

const DAY_MS = 24 * 60 * 60 * 1000;
/** What stands for a time in the tour's variables, with how far ahead that time is. */
const TIMES = { "in a minute": 60 * 1000, "in a day": DAY_MS };

const LOOK = `# Welcome to Flashgate. The tabs above are
# a short tour. Run each one with the play
# button, or Ctrl-Enter.
#
# Anyone may look at the current sales.
query Look {
  vouchers(
    filter: { hasSale: true, current: true }
  ) {
    nodes {
      id
      title
      shop { name }
      price { amount currency }
      sale { state stock remaining endsAt }
    }
  }
}
`;

const CREATE_SHOP = `# An admin creates a shop. The token is
# under Headers, below. Try a blank name
# to see a userError.
mutation CreateShop(
  $input: CreateShopInput!
) {
  createShop(input: $input) {
    shop { id name }
    userErrors { code field message }
  }
}
`;

const CREATE_VOUCHER = `# An admin creates a voucher with a sale,
# in the shop that you have just made.
mutation CreateVoucher(
  $input: CreateVoucherInput!
) {
  createVoucher(input: $input) {
    voucher {
      id
      sale { state remaining }
    }
    userErrors { code field message }
  }
}
`;

const WIN = `# A buyer tries to win one unit of the
# voucher that you have just made. Run it
# twice: a buyer never gets a second order.
# Before CreateVoucher it finds nothing.
mutation Win($voucherId: ID!) {
  seckill(voucherId: $voucherId) {
    outcome
    order { id status }
  }
}
`;

const MY_ORDERS = `# The win was answered once MySQL had the
# order, so no crash can take it back.
query MyOrders {
  myOrders {
    nodes {
      id
      status
      payBy
      voucher { title }
    }
  }
}
`;

const PAY = `# The shop's backend reports that the
# buyer has paid for that order. This
# gives it the code for the till.
mutation Pay(
  $orderId: ID!
  $reference: String!
) {
  payOrder(
    id: $orderId
    paymentReference: $reference
  ) {
    order { status code }
    userErrors { reason message }
  }
}
`;

const REDEEM = `# The till takes the code. Run it twice:
# a code works once.
mutation Redeem($code: String!) {
  redeemOrder(code: $code) {
    order { status redeemedAt }
    userErrors { reason message }
  }
}
`;

const WATCH = `# The sample sale, then each change.
# Leave it running and send a crowd from a
# terminal, with the "flashgate rush" line
# that "flashgate dev" printed.
subscription Watch($voucherId: ID!) {
  saleUpdated(voucherId: $voucherId) {
    state
    remaining
    pending
    sold
  }
}
`;

const CREATE_DRAW = `# In a draw, being fast gains nothing.
# When you run it, the playground puts real
# times in place of the two under Variables.
mutation CreateDraw(
  $input: CreateVoucherInput!
) {
  createDraw: createVoucher(input: $input) {
    voucher {
      id
      sale { beginsAt }
    }
    userErrors { code field message }
  }
}
`;

const ENTER_DRAW = `# A buyer enters the draw that you have
# just made. Run this again once it has
# closed: the seed and the ticket appear.
mutation EnterDraw($drawId: ID!) {
  joinLine(voucherId: $drawId) {
    outcome
    entry {
      status
      ticket
      ahead
      order { id status }
      voucher {
        sale {
          beginsAt
          draw { entrants seedHash seed }
        }
      }
    }
  }
}
`;

function json(value: object): string {
  return JSON.stringify(value, null, 2);
}

export function tour({ adminToken, buyerToken, shopId = "1", voucherId = "1" }: Session): Tab[] {
  const admin = json({ Authorization: `Bearer ${adminToken ?? "<from: flashgate token NAME --role admin>"}` });
  const buyer = json({ Authorization: `Bearer ${buyerToken ?? "<from: flashgate token NAME>"}` });
  const shop = { name: "Corner Noodles", address: "12 Canal Street" };
  const voucher = {
    shopId,
    title: "Dinner for two",
    price: { amount: "19.90", currency: "USD" },
    value: { amount: "50.00", currency: "USD" },
    // From yesterday, so that the sale is open even if this device's clock is wrong.
    sale: { stock: 100, beginsAt: new Date(Date.now() - DAY_MS), endsAt: new Date(Date.now() + DAY_MS) },
  };
  const sale = {
    stock: 10,
    beginsAt: "in a minute",
    endsAt: "in a day",
    draw: { entriesOpenAt: voucher.sale.beginsAt },
  };
  return [
    { query: LOOK },
    { query: CREATE_SHOP, variables: json({ input: shop }), headers: admin },
    { query: CREATE_VOUCHER, variables: json({ input: voucher }), headers: admin },
    { query: WIN, variables: json({ voucherId: "from CreateVoucher" }), headers: buyer },
    { query: MY_ORDERS, headers: buyer },
    { query: PAY, variables: json({ orderId: "from Win", reference: "receipt-1" }), headers: admin },
    { query: REDEEM, variables: json({ code: "from Pay" }), headers: admin },
    { query: WATCH, variables: json({ voucherId }) },
    { query: CREATE_DRAW, variables: json({ input: { ...voucher, title: "Chef's table", sale } }), headers: admin },
    { query: ENTER_DRAW, variables: json({ drawId: "from CreateDraw" }), headers: buyer },
  ];
}

/** What the tour's answers have given, by the name of the variable that takes it. */
export interface Made {
  shopId?: string;
  voucherId?: string;
  drawId?: string;
  orderId?: string;
  reference?: string;
  code?: string;
}

export interface Answer {
  data?: {
    createShop?: { shop?: { id?: string } };
    createVoucher?: { voucher?: { id?: string } };
    createDraw?: { voucher?: { id?: string } };
    seckill?: { order?: { id?: string } };
    payOrder?: { order?: { code?: string } };
  };
}

export function note(made: Made, { data }: Answer): void {
  made.shopId = data?.createShop?.shop?.id ?? made.shopId;
  made.voucherId = data?.createVoucher?.voucher?.id ?? made.voucherId;
  made.drawId = data?.createDraw?.voucher?.id ?? made.drawId;
  made.orderId = data?.seckill?.order?.id ?? made.orderId;
  made.reference = made.orderId && `receipt-${made.orderId}`;
  made.code = data?.payOrder?.order?.code ?? made.code;
}

const TAKES: Record<string, (keyof Made)[]> = {
  CreateVoucher: ["shopId"],
  Win: ["voucherId"],
  Pay: ["orderId", "reference"],
  Redeem: ["code"],
  EnterDraw: ["drawId"],
};

/** The tab's variables with what it is waiting for. Each value is given once, so that an edit by hand stays. */
export function carryOver(made: Made, query: string, variables: string): string {
  const operation = /mutation (\w+)/.exec(query)?.[1] ?? "";
  const given: Record<string, string | undefined> = {};
  for (const name of TAKES[operation] ?? []) [given[name], made[name]] = [made[name], undefined];
  return variables.replace(/"(\w+)":\s*"[^"]*"/g, (old, name: string) =>
    given[name] ? `"${name}": "${given[name]}"` : old,
  );
}

/** A request's body with real times, as of now, in place of those that `TIMES` names. */
export function withTimes(body: string): string {
  return Object.entries(TIMES).reduce(
    (text, [name, aheadMs]) => text.replace(`At":"${name}"`, `At":"${new Date(Date.now() + aheadMs).toJSON()}"`),
    body,
  );
}
