//! Parses the value of `--constraint` or `--prefer`.

use crate::ReleaseFeatures;

const OPERATORS: [char; 3] = ['&', ',', '|'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    And,
    Or,
}

/// Operands that `&` and `|` join. Both have equal precedence, and associate to the left.
#[derive(Clone, Debug, Default)]
pub(crate) struct FeatureExpression<'a> {
    terms: Vec<Term<'a>>,
}

#[derive(Clone, Debug)]
struct Term<'a> {
    /// Joins it to the terms before it.
    operator: Operator,
    operand: Operand<'a>,
    /// The number after `*`.
    node_count: Option<u64>,
}

#[derive(Clone, Debug)]
enum Operand<'a> {
    Feature(&'a str),
    Parentheses(FeatureExpression<'a>),
    Brackets(FeatureExpression<'a>),
}

/// Features that `node_count` of the job's nodes must have.
#[derive(Clone, Debug)]
pub(crate) struct CountedFeatures<'a> {
    pub features: FeatureExpression<'a>,
    pub node_count: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Constraint<'a> {
    /// What every node must satisfy. Quirk: it is empty if there is any count.
    pub filter: FeatureExpression<'a>,
    /// Of `[a|b]`. All of the job's nodes must satisfy the same one.
    pub alternatives: Vec<FeatureExpression<'a>>,
    /// Of `a*2` or `[a*2&b*1]`.
    pub counts: Vec<CountedFeatures<'a>>,
    /// The counts are joined in brackets, so each node satisfies one of them.
    pub has_joined_counts: bool,
    /// Every feature that it names.
    pub feature_names: Vec<&'a str>,
}

/// The innermost construct that the parser is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Top,
    Brackets,
    Parentheses,
}

struct Parser<'a> {
    remaining_text: &'a str,
    feature_names: Vec<&'a str>,
    has_brackets: bool,
}

impl<'a> Constraint<'a> {
    /// Returns `None` if Slurm rejects the syntax of `text`.
    pub fn parse(text: &'a str, features: &ReleaseFeatures) -> Option<Self> {
        let mut parser = Parser {
            remaining_text: text.strip_suffix(OPERATORS).unwrap_or(text),
            feature_names: Vec::new(),
            has_brackets: false,
        };
        if text.is_empty() {
            return Some(Self::default());
        }
        let expression = parser.parse_expression(Scope::Top)?;
        let has_bare_count = expression.terms.iter().any(Term::has_count);
        if !parser.remaining_text.is_empty()
            || (has_bare_count && parser.feature_names.len() > 1 && features.counts_need_brackets)
        {
            return None;
        }
        let mut constraint = Self {
            feature_names: parser.feature_names,
            ..Self::default()
        };
        for term in expression.terms {
            constraint.add_term(term)?;
        }
        if !constraint.counts.is_empty() {
            constraint.filter.terms.clear();
        }
        Some(constraint)
    }

    fn add_term(&mut self, mut term: Term<'a>) -> Option<()> {
        let Operand::Brackets(expression) = term.operand else {
            if term.has_count() {
                self.counts.push(term.into_counted_features()?);
            } else {
                self.filter.terms.push(term);
            }
            return Some(());
        };
        let mut terms = expression.terms;
        if terms.len() == 1 {
            let inner = terms.pop()?;
            term.operand = inner.operand;
            term.node_count = term.node_count.or(inner.node_count);
            return self.add_term(term);
        }
        let operator = terms.last()?.operator;
        if term.node_count.is_some() || terms[1..].iter().any(|term| term.operator != operator) {
            return None;
        }
        self.has_joined_counts = operator == Operator::And;
        for term in terms {
            match operator {
                Operator::And => self.counts.push(term.into_counted_features()?),
                Operator::Or if term.has_count() => return None,
                Operator::Or => self.alternatives.push(term.into_expression()),
            }
        }
        Some(())
    }
}

impl FeatureExpression<'_> {
    /// The feature that is written last.
    pub fn find_last_feature(&self) -> Option<&str> {
        match &self.terms.last()?.operand {
            Operand::Feature(name) => Some(name),
            Operand::Parentheses(inner) | Operand::Brackets(inner) => inner.find_last_feature(),
        }
    }

    /// Whether a node with `node_features` satisfies it. Any node satisfies an empty expression.
    pub fn matches(&self, node_features: &[String]) -> bool {
        let mut is_satisfied = true;
        for term in &self.terms {
            let is_term_satisfied = match &term.operand {
                Operand::Feature(name) => node_features.iter().any(|feature| feature == name),
                Operand::Parentheses(inner) | Operand::Brackets(inner) => {
                    inner.matches(node_features)
                }
            };
            match term.operator {
                Operator::And => is_satisfied &= is_term_satisfied,
                Operator::Or => is_satisfied |= is_term_satisfied,
            }
        }
        is_satisfied
    }
}

impl<'a> Term<'a> {
    fn has_count(&self) -> bool {
        self.node_count.is_some()
    }

    fn into_expression(mut self) -> FeatureExpression<'a> {
        self.operator = Operator::And;
        FeatureExpression { terms: vec![self] }
    }

    /// Returns `None` if it has no count.
    fn into_counted_features(self) -> Option<CountedFeatures<'a>> {
        Some(CountedFeatures {
            node_count: self.node_count?,
            features: self.into_expression(),
        })
    }
}

impl<'a> Parser<'a> {
    fn parse_expression(&mut self, scope: Scope) -> Option<FeatureExpression<'a>> {
        let mut terms = Vec::new();
        let mut operator = Operator::And;
        loop {
            let operand = self.parse_operand(scope)?;
            let mut node_count = None;
            if scope != Scope::Parentheses && self.consume('*') {
                let count: u16 = self.take_word().parse().ok().filter(|&count| count > 0)?;
                node_count = Some(count.into());
            }
            terms.push(Term {
                operator,
                operand,
                node_count,
            });
            operator = if self.consume('|') {
                Operator::Or
            } else if self.consume('&') || self.consume(',') {
                Operator::And
            } else {
                return Some(FeatureExpression { terms });
            };
        }
    }

    /// Neither parentheses nor brackets nest in themselves, and only one pair of brackets is valid.
    fn parse_operand(&mut self, scope: Scope) -> Option<Operand<'a>> {
        if scope < Scope::Parentheses && self.consume('(') {
            let inner = self.parse_expression(Scope::Parentheses)?;
            return self.consume(')').then_some(Operand::Parentheses(inner));
        }
        if scope < Scope::Brackets && !self.has_brackets && self.consume('[') {
            self.has_brackets = true;
            let inner = self.parse_expression(Scope::Brackets)?;
            return self.consume(']').then_some(Operand::Brackets(inner));
        }
        let name = self.take_word();
        self.feature_names.push(name);
        (!name.is_empty()).then_some(Operand::Feature(name))
    }

    fn consume(&mut self, expected: char) -> bool {
        let Some(rest) = self.remaining_text.strip_prefix(expected) else {
            return false;
        };
        self.remaining_text = rest;
        true
    }

    fn take_word(&mut self) -> &'a str {
        let text = self.remaining_text;
        let length = text.find(|c| "&,|*[]()".contains(c)).unwrap_or(text.len());
        self.remaining_text = &text[length..];
        &text[..length]
    }
}
