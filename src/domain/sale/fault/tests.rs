use proptest::{collection::vec, prelude::*};

use super::*;
use crate::domain::{ids::OrderId, samples::sale};

/// The gate and the ledger of a healthy sale. Its orders have the ids 1, 2, 3 and so on.
struct Healthy {
    gate: LoadedSale,
    ledger: Sale,
}

impl Healthy {
    fn after(steps: &[u8]) -> Self {
        let ledger = sale(1, 1000);
        let gate = LoadedSale {
            terms: ledger.terms.clone(),
            orders: 0,
            settled: Tally::default(),
            needs_repair: false,
            holds_pause: false,
        };
        let mut healthy = Self { gate, ledger };
        healthy.take(steps);
        healthy
    }

    /// An order is admitted, committed or settled, or the sale is restocked.
    fn take(&mut self, steps: &[u8]) {
        let Self { gate, ledger } = self;
        for step in steps {
            match step % 4 {
                0 => gate.orders += 1,
                1 if ledger.recorded.count < gate.orders => ledger.recorded.add(OrderId(ledger.recorded.count + 1)),
                2 if gate.settled.count < ledger.recorded.count => gate.settled.add(OrderId(gate.settled.count + 1)),
                _ => {
                    ledger.revise(ledger.changed_at, |terms| terms.stock += 1);
                    gate.terms = ledger.terms.clone();
                }
            }
        }
    }
}

type Damage = fn(&mut LoadedSale);

fn steps() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..20)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_sale_that_moves_between_the_reads_has_no_fault(first in steps(), second in steps(), third in steps()) {
        let mut healthy = Healthy::after(&first);
        let before = healthy.gate.clone();
        healthy.take(&second);
        let ledger = healthy.ledger.clone();
        healthy.take(&third);
        prop_assert_eq!(find_fault(&before, &ledger, &healthy.gate), None);
    }

    #[test]
    fn each_damage_to_a_sale_at_rest_is_found(steps in steps(), damage in 0..7_usize) {
        let Healthy { mut gate, ledger } = Healthy::after(&[&[0][..], &steps, &[1; 21], &[2; 21]].concat());
        let damages: [(Damage, Fault); 7] = [
            (|gate| gate.terms.version -= 1, Fault::LateTerms),
            (|gate| gate.terms.version += 1, Fault::ForeignTerms),
            (|gate| gate.terms.paused = true, Fault::ForeignTerms),
            (|gate| gate.orders -= 1, Fault::WrongBuyers),
            (|gate| gate.settled.add(OrderId(999)), Fault::WrongBuyers),
            (|gate| gate.settled.checksum += 1, Fault::WrongBuyers),
            (|gate| gate.needs_repair = true, Fault::WrongBuyers),
        ];
        prop_assert_eq!(find_fault(&gate, &ledger, &gate), None);
        damages[damage].0(&mut gate);
        prop_assert_eq!(find_fault(&gate, &ledger, &gate), Some(damages[damage].1));
    }
}
