//! Expands words: quotes, variables, arithmetic and the known command substitutions.

use std::mem;

use super::arithmetic::evaluate_arithmetic;
use super::quoting::{
    has_shell_expansion, is_name_character, measure_group, split_name, split_outside_expansions,
    starts_with_group,
};
use super::substitution::{evaluate_pipeline, expand_brace_range};
use super::variables::{ShellVariables, is_slurm_variable};

/// Expansions that are nested deeper are not evaluated.
const MAX_NESTING_DEPTH: usize = 8;
const WHITESPACE: &[u8] = b" \t\n";

/// Expands text within a limit on the total length of the results.
pub(super) struct Expander<'a> {
    pub variables: &'a ShellVariables,
    /// The bytes that may still be read and produced. Once it is 0, nothing is evaluated.
    pub remaining_bytes: &'a mut usize,
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// The value of an unquoted expansion is split into words.
    Argument,
    Assignment,
    /// Quotation marks are ordinary characters.
    HereDocument,
}

impl Expander<'_> {
    pub fn expand_arguments(&mut self, words: &[String]) -> Vec<String> {
        let mut fields = Vec::new();
        for word in words {
            let numbers = expand_brace_range(word);
            let word_fields = numbers.unwrap_or_else(|| self.expand(word, Context::Argument));
            self.consume_bytes(word_fields.len());
            fields.extend(word_fields);
            if *self.remaining_bytes == 0 {
                break;
            }
        }
        fields
    }

    pub fn expand_text(&mut self, text: &str, context: Context) -> String {
        self.expand(text, context).concat()
    }

    fn expand(&mut self, word: &str, context: Context) -> Vec<String> {
        self.consume_bytes(word.len());
        let has_quotes = context != Context::HereDocument;
        let mut fields = Vec::new();
        let mut field = String::new();
        let mut quote = None;
        let mut text = word;
        while let Some(character) = text.chars().next() {
            let mut length = character.len_utf8();
            let is_quoted = quote.is_some() || !has_quotes;
            match character {
                _ if quote == Some(character) => quote = None,
                _ if quote == Some('\'') => field.push(character),
                '\'' | '"' if !is_quoted => quote = Some(character),
                '\\' if let Some(next) = text[1..].chars().next()
                    && (!is_quoted || "$`\"\\\n".contains(next)) =>
                {
                    length += next.len_utf8();
                    field.extend((next != '\n').then_some(next));
                }
                '$' | '`' => {
                    length = measure_expansion(text);
                    let value = self.evaluate(&text[..length]);
                    let is_list = text[..length].contains('@');
                    if context == Context::Argument && (!is_quoted || is_list) {
                        append_split_value(&value, &mut field, &mut fields);
                    } else {
                        field += &value;
                    }
                }
                _ => field.push(character),
            }
            text = &text[length..];
        }
        let is_empty_argument =
            fields.is_empty() && word.contains(['\'', '"']) && !word.contains('@');
        if !field.is_empty() || is_empty_argument {
            fields.push(field);
        }
        fields
    }

    /// Returns the value of `expansion`, or else an expansion that has the same value.
    fn evaluate(&mut self, expansion: &str) -> String {
        if self.depth == MAX_NESTING_DEPTH || *self.remaining_bytes == 0 {
            return expansion.to_owned();
        }
        self.depth += 1;
        let value = if let Some(expression) = expansion.strip_circumfix("$((", "))") {
            Some(self.evaluate_expression(expression))
        } else if let Some(command) = expansion
            .strip_circumfix("$(", ')')
            .or(expansion.strip_circumfix('`', '`'))
        {
            Some(self.substitute_command(command))
        } else if let Some(parameter) = expansion.strip_circumfix("${", '}') {
            self.evaluate_parameter(parameter)
        } else {
            self.variables.get(&expansion[1..]).map(str::to_owned)
        };
        self.depth -= 1;
        let value = value.unwrap_or_else(|| expansion.to_owned());
        self.consume_bytes(value.len());
        value
    }

    /// Returns a number, or else `$((...))` with the values of the known variables.
    pub fn evaluate_expression(&mut self, expression: &str) -> String {
        let mut substituted = String::new();
        let expanded = self.expand_text(expression, Context::Assignment);
        for piece in expanded.split_inclusive(|c| !is_name_character(c)) {
            let (name, suffix) = split_name(piece);
            let is_variable = name.starts_with(|c: char| !c.is_ascii_digit())
                && !substituted.ends_with(['$', '{']);
            let value = self.variables.get(name).filter(|_| is_variable);
            substituted.extend([value.unwrap_or(name), suffix]);
            self.consume_bytes(value.map_or(0, str::len));
            if *self.remaining_bytes == 0 {
                return format!("$(({expression}))");
            }
        }
        match evaluate_arithmetic(&substituted) {
            Some(number) => number.to_string(),
            None => format!("$(({substituted}))"),
        }
    }

    fn substitute_command(&mut self, command: &str) -> String {
        let mut command = self.expand_text(command, Context::Assignment);
        // scontrol's default is the job's node list.
        for spelling in ["show hostnames", "show hostname"] {
            if let Some((prefix, suffix)) = command.split_once(spelling)
                && suffix.trim_start().chars().next().is_none_or(|c| c == '|')
            {
                let nodes = self.evaluate("$SLURM_JOB_NODELIST");
                command = format!("{prefix}{spelling} {nodes}{suffix}");
            }
        }
        evaluate_pipeline(&command).unwrap_or_else(|| format!("$({command})"))
    }

    /// Evaluates `NAME`, `NAME:-DEFAULT`, `NAME[INDEX]`, `NAME[@]` or `#NAME[@]`.
    fn evaluate_parameter(&mut self, parameter: &str) -> Option<String> {
        if let Some(name) = parameter.strip_circumfix('#', "[@]") {
            let elements = self.variables.get_literal(name)?.split_whitespace();
            return Some(elements.count().to_string());
        }
        let (name, suffix) = split_name(parameter);
        let value = self.variables.get(name);
        if matches!(suffix, "" | "[@]" | "[*]") {
            return value.map(str::to_owned);
        }
        if let Some(index) = suffix.strip_circumfix('[', ']') {
            return self.select_element(value?, index);
        }
        let default = suffix.trim_start_matches(':').strip_prefix(['-', '='])?;
        let default = self.expand_text(default, Context::Assignment);
        match value {
            None if is_slurm_variable(name) => Some(format!("${{{name}:-{default}}}")),
            None | Some("") => Some(default),
            Some(value) => Some(value.to_owned()),
        }
    }

    fn select_element(&mut self, array: &str, index: &str) -> Option<String> {
        self.consume_bytes(array.len());
        let number = self.evaluate_expression(&format!("{index}+1"));
        if let Some(command) = array.strip_circumfix("$(", ')') {
            return Some(format!("$({command} | sed -n {number}p)"));
        }
        let index = number.parse::<usize>().ok()?.checked_sub(1)?;
        let element = array.split_whitespace().nth(index).unwrap_or_default();
        (!has_shell_expansion(array)).then(|| element.to_owned())
    }

    fn consume_bytes(&mut self, byte_count: usize) {
        *self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
    }
}

/// Returns the length of the expansion at the start of `text`.
fn measure_expansion(text: &str) -> usize {
    if starts_with_group(text) {
        return measure_group(text).unwrap_or(text.len());
    }
    if text[1..].starts_with(|c: char| c.is_ascii_digit() || c == '@') {
        return 2;
    }
    1 + split_name(&text[1..]).0.len()
}

/// Appends the first word of `value` to `field`. Each later word starts a new field.
fn append_split_value(value: &str, field: &mut String, fields: &mut Vec<String>) {
    for (index, word) in split_outside_expansions(value, WHITESPACE)
        .iter()
        .enumerate()
    {
        if index > 0 && !field.is_empty() {
            fields.push(mem::take(field));
        }
        *field += word;
    }
}
