//! Parses tokens into commands. Invalid syntax is skipped, and never an error.

use super::lexer::{StandardInput, Token, split_tokens};

/// Commands that are nested deeper are not read.
const MAX_NESTING_DEPTH: usize = 32;

/// After one of these and `&&`, the next command runs only under a condition.
const TEST_COMMANDS: [&str; 3] = ["[", "[[", "test"];

#[derive(Clone, Debug)]
pub enum Command {
    Simple {
        /// With their quotes and expansions.
        words: Vec<String>,
        input: Option<StandardInput>,
        /// The 1-based line on which it starts.
        line: usize,
    },
    Block(BlockKind, Vec<Command>),
    For {
        variable: String,
        items: Vec<String>,
        body: Vec<Command>,
    },
    Function {
        name: String,
        body: Vec<Command>,
    },
    /// The rest of the text, after an unclosed quotation or too deep a nesting.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Group,
    Subshell,
    Background,
    /// `if`, `case` or `while`, with all of its branches.
    Conditional,
}

struct Parser {
    /// In reverse order.
    tokens: Vec<Token>,
    /// Parallel to the initial `tokens`.
    line_numbers: Vec<usize>,
    depth: usize,
}

pub fn parse_commands(text: &str) -> Vec<Command> {
    let (mut tokens, mut line_numbers) = split_tokens(text);
    tokens.reverse();
    line_numbers.reverse();
    let mut parser = Parser {
        tokens,
        line_numbers,
        depth: 0,
    };
    parser.parse_list("")
}

impl Parser {
    /// Parses commands up to and including the word or operator `terminator`.
    fn parse_list(&mut self, terminator: &str) -> Vec<Command> {
        let mut commands = Vec::new();
        // The start of the commands that `&&`, `||` and `|` join.
        let mut chain_start = 0;
        while !self.tokens.is_empty() && !self.take(terminator) {
            if self.take(";") || self.take("\n") {
                chain_start = commands.len();
            } else if self.take("&") {
                let chain = commands.split_off(chain_start.min(commands.len()));
                commands.push(Command::Block(BlockKind::Background, chain));
                chain_start = commands.len();
            } else if let Some(operator) = ["&&", "||", "|", "|&"].iter().find(|o| self.take(o)) {
                while self.take("\n") {}
                let next = self.parse_command();
                let chained = next.map(|next| chain_command(commands.last(), operator, next));
                commands.extend(chained);
            } else if self.take(")") {
                // The end of a pattern of `case`.
                commands.truncate(chain_start);
            } else {
                commands.extend(self.parse_command());
            }
        }
        commands
    }

    fn peek_text(&self) -> Option<&str> {
        match self.tokens.last()? {
            Token::Word(word) => Some(word),
            Token::Operator(operator) => Some(operator),
            Token::Input(_) | Token::UnclosedQuote => None,
        }
    }

    /// Consumes the next token if it is the word or operator `text`.
    fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek_text() == Some(text);
        self.tokens.pop_if(|_| is_next).is_some()
    }

    fn take_word(&mut self) -> Option<String> {
        match self
            .tokens
            .pop_if(|token| matches!(token, Token::Word(_)))?
        {
            Token::Word(word) => Some(word),
            _ => None,
        }
    }

    fn parse_command(&mut self) -> Option<Command> {
        if self.depth == MAX_NESTING_DEPTH || matches!(self.tokens.last()?, Token::UnclosedQuote) {
            self.tokens.clear();
            return Some(Command::Unreadable);
        }
        self.depth += 1;
        let command = match self.peek_text() {
            Some("(") => self.parse_block(BlockKind::Subshell, ")"),
            Some("{") => self.parse_block(BlockKind::Group, "}"),
            Some("if") => self.parse_block(BlockKind::Conditional, "fi"),
            Some("case") => self.parse_block(BlockKind::Conditional, "esac"),
            Some("while" | "until") => self.parse_block(BlockKind::Conditional, "done"),
            Some("for") => self.parse_for_loop(),
            Some("then" | "elif" | "else" | "do" | "!") => self.tokens.pop().and(None),
            _ => self.parse_simple_command(),
        };
        self.depth -= 1;
        command
    }

    fn parse_block(&mut self, kind: BlockKind, terminator: &str) -> Option<Command> {
        self.tokens.pop();
        Some(Command::Block(kind, self.parse_list(terminator)))
    }

    fn parse_for_loop(&mut self) -> Option<Command> {
        self.tokens.pop();
        let mut variable = self.take_word()?;
        let mut items = vec!["$@".to_owned()];
        if let Some((name, sequence)) = convert_arithmetic_loop(&variable) {
            items = vec![sequence];
            variable = name;
        } else if variable.starts_with("((") {
            return Some(Command::Block(
                BlockKind::Conditional,
                self.parse_list("done"),
            ));
        } else if self.take("in") {
            items = std::iter::from_fn(|| self.take_word()).collect();
        }
        Some(Command::For {
            variable,
            items,
            body: self.parse_list("done"),
        })
    }

    fn parse_simple_command(&mut self) -> Option<Command> {
        let line = *self.line_numbers[..self.tokens.len()].last()?;
        let has_function_keyword = self.take("function");
        let mut words = Vec::new();
        let mut input = None;
        while let Some(token) = self
            .tokens
            .pop_if(|token| matches!(token, Token::Word(_) | Token::Input(_)))
        {
            match token {
                Token::Word(word) => words.push(word),
                Token::Input(source) => input = Some(source),
                Token::Operator(_) | Token::UnclosedQuote => {}
            }
            let has_parentheses = matches!(
                self.tokens[..],
                [.., Token::Operator(")"), Token::Operator("(")]
            );
            if words.len() == 1 && (has_parentheses || has_function_keyword) {
                return Some(self.parse_function(words.remove(0)));
            }
        }
        if matches!(self.tokens.last(), Some(Token::UnclosedQuote)) {
            return None;
        }
        Some(Command::Simple { words, input, line })
    }

    fn parse_function(&mut self, name: String) -> Command {
        if self.take("(") {
            self.take(")");
        }
        while self.take("\n") {}
        let body = self.parse_command().into_iter().collect();
        Command::Function { name, body }
    }
}

/// Returns `next` as it runs after `previous` and `operator`.
fn chain_command(previous: Option<&Command>, operator: &str, mut next: Command) -> Command {
    let (previous_words, previous_input) = match previous {
        Some(Command::Simple { words, input, .. }) => (words.as_slice(), input.as_ref()),
        _ => (&[][..], None),
    };
    let follows_test = previous_words
        .first()
        .is_some_and(|word| TEST_COMMANDS.contains(&word.as_str()) || word.starts_with("(("));
    if operator == "||" || (operator == "&&" && follows_test) {
        return Command::Block(BlockKind::Conditional, vec![next]);
    }
    if operator != "&&"
        && let Command::Simple { input, .. } = &mut next
    {
        input.get_or_insert(match (previous_words, previous_input) {
            ([program], Some(source)) if program == "cat" => source.clone(),
            ([program, path], _) if program == "cat" => StandardInput::File(path.clone()),
            _ => StandardInput::Pipe,
        });
    }
    next
}

/// Returns the variable of `((i = FIRST; i < LIMIT; i++))`, and a word that expands to its values.
fn convert_arithmetic_loop(header: &str) -> Option<(String, String)> {
    let clauses = header.strip_circumfix("((", "))")?.replace(' ', "");
    let [start, condition, step] = clauses.split(';').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (name, first) = start.split_once('=')?;
    let limit = condition.strip_prefix(name)?.strip_prefix('<')?;
    let last = match limit.strip_prefix('=') {
        Some(last) => last.to_owned(),
        None => format!("{limit}-1"),
    };
    let increment = match step.replacen(name, "", 1).as_str() {
        "++" => "1".to_owned(),
        assignment => assignment.strip_prefix("+=")?.to_owned(),
    };
    let sequence = format!("$(seq $(({first})) $(({increment})) $(({last})))");
    Some((name.to_owned(), sequence))
}
