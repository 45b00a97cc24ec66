//! Bounds the size and depth of the syntax tree from the tokens alone, before clang recurses over it.
//!
//! Each operator and keyword can add a level, until a `;`, a `}` or an initialiser's `,` ends the construct. An `else`
//! carries on where its `if` ended.

use cruller_llvm::clang::Token;

use crate::limits::{BRACKET_DEPTH, CONDITION_BYTES, INITIALISER_TOKENS, SYNTAX_DEPTH, TOKENS};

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
    message: String,
}

impl Depth {
    pub fn step(&mut self, token: Token) -> Result<(), &str> {
        self.follow(token);
        self.previous = Some(token);
        match self.open.last() {
            Some((Bracket::Initialiser, _)) => self.initialiser_tokens += 1,
            _ => self.tokens += 1,
        }
        self.message = if self.depth > SYNTAX_DEPTH {
            format!("an expression or a chain of statements nests deeper than the limit of {SYNTAX_DEPTH} operators")
        } else if self.tokens > TOKENS {
            format!("the program expands to more than the limit of {TOKENS} tokens")
        } else if self.initialiser_tokens > INITIALISER_TOKENS {
            format!("initialisers expand to more than the limit of {INITIALISER_TOKENS} tokens")
        } else {
            return Ok(());
        };
        Err(&self.message)
    }

    fn follow(&mut self, token: Token) {
        let (inside, base) = self.open.last().copied().unwrap_or((Bracket::Block, 0));
        match token {
            Token::Operand => {}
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

/// The preprocessor recurses too, over conditions and macro arguments, before there is any token to see.
/// The error completes a sentence about the file.
pub fn check_text(text: &[u8]) -> Result<(), String> {
    if text.len() <= SYNTAX_DEPTH as usize {
        return Ok(());
    }
    let is_long_condition = |line: &[u8]| {
        let directive = line.trim_ascii_start().strip_prefix(b"#").unwrap_or_default().trim_ascii_start();
        line.len() > CONDITION_BYTES && (directive.starts_with(b"if") || directive.starts_with(b"elif"))
    };
    if text.split(|&byte| byte == b'\n').any(is_long_condition) {
        return Err(format!("has a condition longer than the limit of {CONDITION_BYTES} bytes"));
    }
    let deepest = text.iter().try_fold(0_u32, |open, byte| match byte {
        b'(' => (open < SYNTAX_DEPTH).then_some(open + 1),
        b')' => Some(open.saturating_sub(1)),
        _ => Some(open),
    });
    deepest.map(drop).ok_or_else(|| format!("nests parentheses deeper than the limit of {BRACKET_DEPTH}"))
}
