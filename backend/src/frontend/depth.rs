//! Bounds the size and depth of the syntax tree from the tokens alone, before clang recurses over it.
//!
//! Each operator and keyword can add a level, until a `;`, a `}` or an initialiser's `,` ends the construct. An `else`
//! carries on where its `if` ended.

use cruller_llvm::clang::Token;

use crate::limits::{INITIALISER_TOKENS, SYNTAX_DEPTH, TOKENS};

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Round,
    Block,
    Initialiser,
}

#[derive(Default)]
pub struct Depth {
    tokens: u64,
    initialiser_tokens: u64,
    depth: u32,
    /// The depth at the end of the statement just ended.
    ended: u32,
    /// The open brackets, and the depth just inside each.
    open: Vec<(Bracket, u32)>,
    previous: Option<Token>,
}

impl Depth {
    /// Takes each token that the parser does.
    pub fn step(&mut self, token: Token) -> Result<(), String> {
        self.follow(token);
        self.previous = Some(token);
        match self.open.last() {
            Some((Bracket::Initialiser, _)) => self.initialiser_tokens += 1,
            _ => self.tokens += 1,
        }
        Err(if self.depth > SYNTAX_DEPTH {
            format!("an expression or a chain of statements nests deeper than the limit of {SYNTAX_DEPTH} operators")
        } else if self.tokens > TOKENS {
            format!("the program expands to more than the limit of {TOKENS} tokens")
        } else if self.initialiser_tokens > INITIALISER_TOKENS {
            format!("initialisers expand to more than the limit of {INITIALISER_TOKENS} tokens")
        } else {
            return Ok(());
        })
    }

    fn follow(&mut self, token: Token) {
        let (inside, base) = self.open.last().copied().unwrap_or((Bracket::Block, 0));
        match token {
            Token::Operand | Token::Unparsed => {}
            Token::Open => self.enter(Bracket::Round),
            Token::OpenBrace if inside != Bracket::Block || self.previous == Some(Token::Assign) => {
                self.enter(Bracket::Initialiser);
            }
            Token::OpenBrace => self.enter(Bracket::Block),
            Token::Close | Token::CloseBrace => {
                self.open.pop();
                self.depth = base;
                if inside == Bracket::Block {
                    self.end_statement();
                }
            }
            Token::Semicolon => {
                // Only a statement expression has a block where an initialiser could stand.
                if let Some((kind @ Bracket::Initialiser, _)) = self.open.last_mut() {
                    *kind = Bracket::Block;
                }
                self.end_statement();
            }
            Token::Comma if inside == Bracket::Initialiser => self.depth = base,
            Token::Else => self.depth = self.ended,
            Token::Comma | Token::Assign | Token::Other => self.depth += 1,
        }
    }

    fn enter(&mut self, bracket: Bracket) {
        self.depth += 1;
        self.open.push((bracket, self.depth));
    }

    fn end_statement(&mut self) {
        self.ended = self.depth;
        self.depth = self.open.last().map_or(0, |&(_, base)| base);
    }
}
