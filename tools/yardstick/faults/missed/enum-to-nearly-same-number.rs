// Mapping each variant to its own number, and the first to None, needs no table and no jump.
// must-not: \bswitch i\d+
// must-not: constant \[\d+ x i\d+\]
// beyond: yes
#[derive(Clone, Copy)]
pub enum Arity {
    Any,
    Unary,
    Binary,
    Ternary,
    Quaternary,
}
#[no_mangle]
pub fn operands(a: Arity) -> Option<u64> {
    match a {
        Arity::Any => None,
        Arity::Unary => Some(1),
        Arity::Binary => Some(2),
        Arity::Ternary => Some(3),
        Arity::Quaternary => Some(4),
    }
}
