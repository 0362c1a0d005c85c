// A test for two of four variants is plain arithmetic.
// must-not: \b(switch i\d+|br i1)
#[derive(Clone, Copy)]
pub enum Suit {
    Clubs,
    Diamonds,
    Spades,
    Hearts,
}
#[no_mangle]
pub fn red(s: Suit) -> bool {
    matches!(s, Suit::Diamonds | Suit::Hearts)
}
