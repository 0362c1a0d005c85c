//! C's `printf` formats, all but `%n`, `%a` and `long double`.

use super::error::{Stop, unsupported};
use super::host::ExternalCall;

/// The greatest width or precision.
const FIELD_BUDGET: usize = 1 << 15;

/// What stands between a `%` and the end of its conversion.
struct Specification<'a> {
    flags: &'a [u8],
    width: usize,
    is_left_justified: bool,
    precision: Option<usize>,
    /// The length modifier, such as `ll`.
    length: &'a [u8],
    conversion: u8,
}

/// One converted argument, before it is padded to its width.
struct Field {
    /// A sign or a base, which goes before any zeros.
    prefix: &'static str,
    body: Vec<u8>,
    pads_with_zeros: bool,
}

/// The arguments after the format.
struct Arguments<'a, 'c> {
    call: &'a mut ExternalCall<'c>,
    /// The position of the last one that was taken.
    position: usize,
}

impl Arguments<'_, '_> {
    fn number(&mut self) -> Result<u64, Stop> {
        self.position += 1;
        self.call.number(self.position)
    }

    fn signed(&mut self) -> Result<i64, Stop> {
        self.position += 1;
        self.call.signed(self.position)
    }

    fn string(&mut self, limit: u64) -> Result<Vec<u8>, Stop> {
        self.position += 1;
        self.call.string(self.call.word(self.position)?, limit)
    }
}

/// The text for the format that is the argument at `position`, with the arguments after it.
pub(super) fn format(call: &mut ExternalCall<'_>, position: usize) -> Result<Vec<u8>, Stop> {
    let template = call.string(call.word(position)?, u64::MAX)?;
    let mut arguments = Arguments { call, position };
    let mut rest = &template[..];
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte == b'%' {
            let specification = Specification::read(&mut rest, &mut arguments)?;
            let field = specification.convert(&mut arguments)?;
            text.extend(specification.pad(field));
        } else {
            text.push(byte);
        }
    }
    Ok(text)
}

/// Reads a width or a precision: digits, or a `*` that stands for the next argument.
fn read_amount(rest: &mut &[u8], arguments: &mut Arguments<'_, '_>) -> Result<i64, Stop> {
    if !take(rest, b"*").is_empty() {
        return arguments.signed();
    }
    let mut amount = 0i64;
    for digit in take(rest, b"0123456789") {
        amount = amount.saturating_mul(10).saturating_add((digit - b'0').into());
    }
    Ok(amount)
}

impl<'a> Specification<'a> {
    fn read(rest: &mut &'a [u8], arguments: &mut Arguments<'_, '_>) -> Result<Self, Stop> {
        let flags = take(rest, b"-+ #0");
        let width = read_amount(rest, arguments)?;
        let precision = if take(rest, b".").is_empty() {
            None
        } else {
            // A negative precision counts as none.
            usize::try_from(read_amount(rest, arguments)?).ok()
        };
        let this = Self {
            flags,
            width: width.unsigned_abs() as usize,
            is_left_justified: flags.contains(&b'-') || width < 0,
            precision,
            length: take(rest, b"hlqjztL"),
            conversion: rest.split_off_first().copied().unwrap_or(0),
        };
        if this.width > FIELD_BUDGET || (precision > Some(FIELD_BUDGET) && this.conversion != b's') {
            return unsupported("a `printf` field this wide");
        }
        Ok(this)
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// How many of an integer argument's 64 bits lie above its type.
    fn unused_bits(&self) -> u32 {
        match self.length {
            b"hh" => 56,
            b"h" => 48,
            b"" => 32,
            _ => 0,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else if self.has_flag(b'+') {
            "+"
        } else if self.has_flag(b' ') {
            " "
        } else {
            ""
        }
    }

    fn field(&self, prefix: &'static str, body: impl Into<Vec<u8>>) -> Field {
        Field {
            prefix,
            body: body.into(),
            pads_with_zeros: self.has_flag(b'0') && self.precision.is_none(),
        }
    }

    /// An integer's field, with as many digits as the precision asks for.
    fn integer_field(&self, prefix: &'static str, digits: &str) -> Field {
        match self.precision {
            Some(0) if digits == "0" => self.field(prefix, ""),
            precision => self.field(prefix, format!("{digits:0>0$}", precision.unwrap_or(0))),
        }
    }

    fn convert(&self, arguments: &mut Arguments<'_, '_>) -> Result<Field, Stop> {
        let unused = self.unused_bits();
        Ok(match self.conversion {
            b'%' => self.field("", "%"),
            b'c' => self.field("", [arguments.number()? as u8]),
            b's' => self.field(
                "",
                arguments.string(self.precision.map_or(u64::MAX, |limit| limit as u64))?,
            ),
            b'p' => match arguments.number()? {
                0 => self.field("", "(nil)"),
                address => self.field("0x", format!("{address:x}")),
            },
            b'd' | b'i' => {
                let number = arguments.signed()? << unused >> unused;
                self.integer_field(self.sign(number < 0), &number.unsigned_abs().to_string())
            }
            b'u' | b'o' | b'x' | b'X' => self.unsigned_field(arguments.number()? << unused >> unused),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' if self.length != b"L" => {
                self.float_field(f64::from_bits(arguments.number()?))
            }
            other => return unsupported(format_args!("the `printf` conversion `{}`", other.escape_ascii())),
        })
    }

    fn unsigned_field(&self, number: u64) -> Field {
        let (base, digits) = match self.conversion {
            b'u' => ("", number.to_string()),
            b'o' => ("0", format!("{number:o}")),
            b'x' => ("0x", format!("{number:x}")),
            _ => ("0X", format!("{number:X}")),
        };
        let shows_base = self.has_flag(b'#') && number != 0;
        self.integer_field(if shows_base { base } else { "" }, &digits)
    }

    fn float_field(&self, number: f64) -> Field {
        let conversion = self.conversion.to_ascii_lowercase();
        let mut text = float(
            number.abs(),
            conversion,
            self.precision.unwrap_or(6),
            self.has_flag(b'#'),
        );
        if self.conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        Field {
            prefix: self.sign(number.is_sign_negative()),
            body: text.into(),
            pads_with_zeros: self.has_flag(b'0') && number.is_finite(),
        }
    }

    fn pad(&self, field: Field) -> Vec<u8> {
        let prefix = field.prefix.as_bytes();
        let padding = |byte| vec![byte; self.width.saturating_sub(prefix.len() + field.body.len())];
        if self.is_left_justified {
            [prefix, &field.body, &padding(b' ')].concat()
        } else if field.pads_with_zeros {
            [prefix, &padding(b'0'), &field.body].concat()
        } else {
            [&padding(b' ')[..], prefix, &field.body].concat()
        }
    }
}

/// Splits off the leading bytes that are in `set`.
fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let (taken, others) = rest.split_at(rest.iter().take_while(|byte| set.contains(byte)).count());
    *rest = others;
    taken
}

/// A number that is not negative, by the conversion `f`, `e` or `g`.
fn float(number: f64, conversion: u8, precision: usize, keeps_zeros: bool) -> String {
    if !number.is_finite() {
        return if number.is_nan() { "nan" } else { "inf" }.into();
    }
    let scientific = |precision: usize| {
        let text = format!("{number:.precision$e}");
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        (digits.to_owned(), exponent.parse::<i64>().unwrap_or(0))
    };
    let (digits, exponent) = match conversion {
        b'f' => return format!("{number:.precision$}"),
        b'e' => scientific(precision),
        _ => {
            let trimmed = |digits: String| {
                if digits.contains('.') && !keeps_zeros {
                    digits.trim_end_matches('0').trim_end_matches('.').to_owned()
                } else {
                    digits
                }
            };
            let places = precision.saturating_sub(1);
            let (digits, exponent) = scientific(places);
            if (-4..=places as i64).contains(&exponent) {
                return trimmed(format!("{number:.0$}", (places as i64 - exponent) as usize));
            }
            (trimmed(digits), exponent)
        }
    };
    format!("{digits}e{exponent:+03}")
}
