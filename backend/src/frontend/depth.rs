//! Bounds the size and depth of the syntax tree from the tokens alone, before clang recurses over it.
//!
//! Each operator and keyword can add a level, until a `;`, a `}` or a list's `,` ends the construct. An `else` goes
//! back to the level of its `if`, so each arm of an `else if` chain adds one.

use cruller_llvm::clang::Token;

use crate::Error;
use crate::limits::{CASE_LABELS, ELSE_IF_ARMS, INITIALISER_TOKENS, SYNTAX_DEPTH, TOKENS};

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Round,
    /// A `(` just after `=`. A `{` that follows its `)` starts a compound literal.
    Cast,
    Block,
    /// An initialiser, or the enumerators of an `enum`.
    List,
}

#[derive(Clone, Copy, Default)]
struct Level {
    depth: u32,
    /// The `else` keywords that the statement is nested in.
    arms: u32,
    /// The `case` labels on the statement.
    labels: u32,
}

#[derive(Default)]
pub struct Depth {
    tokens: u64,
    list_tokens: u64,
    level: Level,
    /// The open brackets: the level just inside each, and the length of `ifs` there.
    open: Vec<(Bracket, Level, usize)>,
    /// The level of each `if` that an `else` may yet belong to.
    ifs: Vec<Level>,
    /// The last two tokens, the latest first.
    previous: [Option<Token>; 2],
    closed: Option<Bracket>,
}

impl Depth {
    /// Takes each token that the parser does.
    pub fn step(&mut self, token: Token) -> Result<(), Error> {
        self.follow(token);
        self.previous = [Some(token), self.previous[0]];
        match self.open.last() {
            Some((Bracket::List, ..)) => self.list_tokens += 1,
            _ => self.tokens += 1,
        }
        let cause = if self.level.arms > ELSE_IF_ARMS {
            format!("a chain of 'else if' has more than the limit of {ELSE_IF_ARMS} arms; use 'switch' or a table")
        } else if self.level.labels > CASE_LABELS {
            format!("a statement has more than the limit of {CASE_LABELS} 'case' labels; use 'case LOW ... HIGH'")
        } else if self.level.depth > SYNTAX_DEPTH {
            format!(
                "an expression or a declaration has more than the limit of {SYNTAX_DEPTH} operators and commas, \
                 counting the labels, statements and 'else if' arms around it"
            )
        } else if self.tokens > TOKENS {
            format!("the program expands to more than the limit of {TOKENS} tokens")
        } else if self.list_tokens > INITIALISER_TOKENS {
            format!("initialisers expand to more than the limit of {INITIALISER_TOKENS} tokens")
        } else {
            return Ok(());
        };
        Err(Error::Limit(cause))
    }

    fn follow(&mut self, token: Token) {
        let (inside, base, ifs) = self.open.last().copied().unwrap_or((Bracket::Block, Level::default(), 0));
        match token {
            Token::Operand | Token::Unparsed => {}
            Token::Open if self.previous[0] == Some(Token::Assign) => self.enter(Bracket::Cast),
            Token::Open => self.enter(Bracket::Round),
            Token::OpenBrace => self.enter(if self.starts_list(inside) { Bracket::List } else { Bracket::Block }),
            Token::Close | Token::CloseBrace => {
                self.closed = self.open.pop().map(|(bracket, ..)| bracket);
                self.ifs.truncate(ifs);
                self.level = base;
                if inside == Bracket::Block {
                    self.end_statement();
                }
            }
            Token::Semicolon => {
                // A struct or a block may stand inside round brackets too, and only this tells it from a list.
                if let Some((kind @ Bracket::List, ..)) = self.open.last_mut() {
                    *kind = Bracket::Block;
                }
                self.end_statement();
            }
            Token::Comma if inside == Bracket::List => self.level = base,
            Token::If => {
                self.level.depth += 1;
                self.ifs.push(self.level);
            }
            Token::Else => {
                self.level = self.ifs.pop().unwrap_or(self.level);
                self.level.arms += 1;
            }
            // The label's `:` adds to the depth, as any operator does.
            Token::Case => self.level.labels += 1,
            Token::Comma | Token::Assign | Token::Enum | Token::Other => self.level.depth += 1,
        }
    }

    /// Whether a `{` opens a list.
    fn starts_list(&self, inside: Bracket) -> bool {
        match self.previous {
            [Some(Token::Assign | Token::Enum), _] | [Some(Token::Operand), Some(Token::Enum)] => true,
            [Some(Token::Close), _] if self.closed == Some(Bracket::Cast) => true,
            // A statement expression, or a block literal.
            [Some(Token::Open | Token::Other), _] => false,
            _ => inside != Bracket::Block,
        }
    }

    fn enter(&mut self, bracket: Bracket) {
        self.level.depth += 1;
        self.open.push((bracket, Level { labels: 0, ..self.level }, self.ifs.len()));
    }

    fn end_statement(&mut self) {
        self.level = self.open.last().map_or(Level::default(), |&(_, base, _)| base);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Feeds `count` tokens that must pass, and gives the error for one more.
    fn limit_after(depth: &mut Depth, token: Token, count: u64) -> String {
        (0..count).for_each(|_| depth.step(token).unwrap());
        depth.step(token).unwrap_err().to_string()
    }

    #[test]
    fn each_count_stops_just_past_its_limit() {
        assert!(limit_after(&mut Depth::default(), Token::Other, SYNTAX_DEPTH.into()).contains("32768 operators"));
        assert!(limit_after(&mut Depth::default(), Token::Semicolon, TOKENS).contains("4194304 tokens"));
        let mut list = Depth::default();
        [Token::Assign, Token::OpenBrace].into_iter().for_each(|token| list.step(token).unwrap());
        assert!(limit_after(&mut list, Token::Operand, INITIALISER_TOKENS - 1).contains("33554432 tokens"));
    }
}
