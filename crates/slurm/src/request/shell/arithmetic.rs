//! Evaluates integer expressions with `+`, `-`, `*`, `/`, `%` and parentheses.

/// A longer expression is not evaluated, which also bounds the recursion.
const MAX_EXPRESSION_BYTES: usize = 256;

/// The operators of each level of precedence, lowest first.
const OPERATOR_LEVELS: [&[char]; 2] = [&['+', '-'], &['*', '/', '%']];

/// Returns `None` for invalid syntax, an overflow or a division by zero.
pub(super) fn evaluate_arithmetic(expression: &str) -> Option<i64> {
    if expression.len() > MAX_EXPRESSION_BYTES {
        return None;
    }
    let mut text = expression;
    let value = evaluate_level(&mut text, 0)?;
    text.trim().is_empty().then_some(value)
}

fn evaluate_level(text: &mut &str, level: usize) -> Option<i64> {
    let Some(operators) = OPERATOR_LEVELS.get(level) else {
        return evaluate_operand(text);
    };
    let mut value = evaluate_level(text, level + 1)?;
    while let Some(operator) = take_character(text, operators) {
        let operand = evaluate_level(text, level + 1)?;
        value = match operator {
            '+' => value.checked_add(operand),
            '-' => value.checked_sub(operand),
            '*' => value.checked_mul(operand),
            '/' => value.checked_div(operand),
            _ => value.checked_rem(operand),
        }?;
    }
    Some(value)
}

fn evaluate_operand(text: &mut &str) -> Option<i64> {
    if take_character(text, &['-']).is_some() {
        return evaluate_operand(text)?.checked_neg();
    }
    if take_character(text, &['(']).is_some() {
        let value = evaluate_level(text, 0)?;
        return take_character(text, &[')']).map(|_| value);
    }
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let digits;
    (digits, *text) = text.split_at(digit_count);
    digits.parse().ok()
}

/// Skips spaces, and consumes the next character if it is one of `characters`.
fn take_character(text: &mut &str, characters: &[char]) -> Option<char> {
    *text = text.trim_start();
    let character = text.chars().next()?;
    *text = text.strip_prefix(characters)?;
    Some(character)
}
