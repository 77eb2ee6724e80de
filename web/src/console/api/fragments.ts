import { graphql } from "../../generated";

graphql(`
  fragment Money on Money {
    amount
    currency
  }
`);

graphql(`
  fragment Voucher on Voucher {
    id
    title
    subtitle
    rules
    images
    listed
    blocked
    price {
      ...Money
    }
    value {
      ...Money
    }
    validity {
      from
      until
      days
    }
    shop {
      ...Branch
      images
    }
    sale {
      ...Sale
    }
  }
`);

graphql(`
  fragment Branches on Voucher {
    alsoAt {
      ...Branch
    }
  }
`);

graphql(`
  fragment Branch on Shop {
    id
    name
    address
    blocked
  }
`);

// What was bought. The voucher may say something else by now.
graphql(`
  fragment Bought on Order {
    usableFrom
    usableUntil
    offer {
      title
      subtitle
      rules
      price {
        ...Money
      }
      value {
        ...Money
      }
    }
    voucher {
      id
      shop {
        ...Branch
      }
      sale {
        cancelledAt
      }
    }
  }
`);
