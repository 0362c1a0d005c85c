//! C's `printf` formats, all but `%n`, `%a` and `long double`.

use super::error::{Stop, unsupported};
use super::host::ExternalCall;

/// The greatest width or precision.
const FIELD_BUDGET: usize = 1 << 15;

/// The text for the format that is the argument at `position`, with the arguments after it.
pub(super) fn format(c: &mut ExternalCall<'_>, position: usize) -> Result<Vec<u8>, Stop> {
    let template = c.string(c.word(position)?, u64::MAX)?;
    let mut rest = &template[..];
    let mut text = Vec::new();
    let mut positions = position + 1..;
    let mut next = || positions.next().unwrap_or(0);
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let flags = take(&mut rest, b"-+ #0");
        let mut field = |rest: &mut &[u8]| match take(rest, b"*") {
            [] => Ok(take(rest, b"0123456789").iter().fold(0i64, |n, digit| {
                n.saturating_mul(10).saturating_add((digit - b'0').into())
            })),
            _ => c.signed(next()),
        };
        let width = field(&mut rest)?;
        let precision = if take(&mut rest, b".").is_empty() {
            None
        } else {
            usize::try_from(field(&mut rest)?).ok()
        };
        let is_left = flags.contains(&b'-') || width < 0;
        let width = width.unsigned_abs() as usize;
        let length = take(&mut rest, b"hlqjztL");
        let conversion = rest.split_off_first().copied().unwrap_or(0);
        if width > FIELD_BUDGET || precision > Some(FIELD_BUDGET) && conversion != b's' {
            return unsupported("a `printf` field this wide");
        }
        let unused = match length {
            b"hh" => 56,
            b"h" => 48,
            b"" => 32,
            _ => 0,
        };
        let sign = |negative| {
            if negative {
                "-"
            } else {
                ["+", " "]
                    .into_iter()
                    .find(|s| flags.contains(&s.as_bytes()[0]))
                    .unwrap_or("")
            }
        };
        let digits = |digits: String| match precision {
            Some(0) if digits == "0" => Vec::new(),
            _ => format!("{digits:0>0$}", precision.unwrap_or(0)).into_bytes(),
        };
        let is_alternate = flags.contains(&b'#');
        let mut pads_with_zeros = flags.contains(&b'0') && precision.is_none();
        let (prefix, body) = match conversion {
            b'%' => ("", vec![b'%']),
            b'c' => ("", vec![c.number(next())? as u8]),
            b's' => (
                "",
                c.string(c.word(next())?, precision.map_or(u64::MAX, |limit| limit as u64))?,
            ),
            b'p' => c.number(next()).map(|address| {
                if address == 0 {
                    ("", b"(nil)".into())
                } else {
                    ("0x", format!("{address:x}").into())
                }
            })?,
            b'd' | b'i' => {
                let number = c.signed(next())? << unused >> unused;
                (sign(number < 0), digits(number.unsigned_abs().to_string()))
            }
            b'u' | b'o' | b'x' | b'X' => {
                let number = c.number(next())? << unused >> unused;
                let (prefix, text) = match conversion {
                    b'u' => ("", number.to_string()),
                    b'o' => ("0", format!("{number:o}")),
                    b'x' => ("0x", format!("{number:x}")),
                    _ => ("0X", format!("{number:X}")),
                };
                (if is_alternate && number != 0 { prefix } else { "" }, digits(text))
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' if length != b"L" => {
                let number = f64::from_bits(c.number(next())?);
                pads_with_zeros = flags.contains(&b'0') && number.is_finite();
                let text = float(
                    number.abs(),
                    conversion.to_ascii_lowercase(),
                    precision.unwrap_or(6),
                    is_alternate,
                );
                (
                    sign(number.is_sign_negative()),
                    if conversion.is_ascii_uppercase() {
                        text.to_uppercase()
                    } else {
                        text
                    }
                    .into(),
                )
            }
            _ => return unsupported(format_args!("the `printf` conversion `{}`", conversion.escape_ascii())),
        };
        let padding = |byte| vec![byte; width.saturating_sub(prefix.len() + body.len())];
        text.extend(match (is_left, pads_with_zeros) {
            (true, _) => [prefix.as_bytes(), &body, &padding(b' ')].concat(),
            (_, true) => [prefix.as_bytes(), &padding(b'0'), &body].concat(),
            _ => [&padding(b' ')[..], prefix.as_bytes(), &body].concat(),
        });
    }
    Ok(text)
}

/// Splits off the leading bytes that are in `set`.
fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| set.contains(byte)).count());
    taken
}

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
