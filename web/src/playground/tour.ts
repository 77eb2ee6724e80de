import type { Session } from "../server";

interface Tab {
  query: string;
  variables?: string;
  headers?: string;
}

const DAY_MS = 24 * 60 * 60 * 1000;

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

const ENTER_DRAW = `# In a draw, being fast gains nothing. The
# sample closes three minutes after the
# start. Run this before and after that:
# the seed and your ticket appear.
mutation EnterDraw($voucherId: ID!) {
  joinLine(voucherId: $voucherId) {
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

export function tour({ adminToken, buyerToken, shopId = "1", voucherId = "1", drawId = "2" }: Session): Tab[] {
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
  return [
    { query: LOOK },
    { query: CREATE_SHOP, variables: json({ input: shop }), headers: admin },
    { query: CREATE_VOUCHER, variables: json({ input: voucher }), headers: admin },
    { query: WIN, variables: json({ voucherId }), headers: buyer },
    { query: MY_ORDERS, headers: buyer },
    { query: WATCH, variables: json({ voucherId }) },
    { query: ENTER_DRAW, variables: json({ voucherId: drawId }), headers: buyer },
  ];
}

/** Ids from the tour's answers that the next tab has not taken yet. */
export interface Made {
  shopId?: string;
  voucherId?: string;
}

export interface Answer {
  data?: { createShop?: { shop?: { id?: string } }; createVoucher?: { voucher?: { id?: string } } };
}

export function note(made: Made, { data }: Answer): void {
  made.shopId = data?.createShop?.shop?.id ?? made.shopId;
  made.voucherId = data?.createVoucher?.voucher?.id ?? made.voucherId;
}

/** The tab's variables with the id that it is waiting for. Each is given once, so that an edit by hand stays. */
export function carryOver(made: Made, query: string, variables: string): string | undefined {
  const name = query.includes("mutation CreateVoucher")
    ? "shopId"
    : query.includes("mutation Win")
      ? "voucherId"
      : undefined;
  const id = name && made[name];
  if (!id) return undefined;
  made[name] = undefined;
  return variables.replace(new RegExp(`("${name}":\\s*)"\\d*"`), `$1"${id}"`);
}
