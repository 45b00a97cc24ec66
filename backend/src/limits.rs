//! The sizes past which a build fails with a message. `docs/limits.md` lists them.

/// Bytes in the source, and in each file that it includes.
pub const SOURCE_BYTES: usize = 64 << 20;
/// Tokens that the preprocessor reads or expands, in directives and in macros' arguments, before it has one to parse.
pub const EXPANSION_TOKENS: u64 = 16 << 20;
/// Bytes of stack that the preprocessor takes for a condition, or for macros inside macros' arguments.
pub const EXPANSION_STACK_BYTES: usize = 32 << 20;
/// Tokens in a program after macro expansion, outside initialisers.
pub const TOKENS: u64 = 4 << 20;
/// Tokens in all of a program's initialisers.
pub const INITIALISER_TOKENS: u64 = 32 << 20;
/// Elements in all of a program's initialisers, with those that designators skip or repeat.
pub const INITIALISER_ELEMENTS: u64 = 32 << 20;
/// Brackets of one kind, one inside the other.
pub const BRACKET_DEPTH: u32 = 2048;
/// Operators in an expression, with the keywords of the statements that it is nested in.
pub const SYNTAX_DEPTH: u32 = 32_768;
/// `else` keywords in a chain of `else if`, with those of the chains that it is nested in.
pub const ELSE_IF_ARMS: u32 = 11_000;
/// `case` labels on one statement.
pub const CASE_LABELS: u32 = 16_384;
/// LLVM instructions in a program, once the functions that cannot stay calls are inlined.
pub const INSTRUCTIONS: u64 = 4 << 20;
/// Bytes of private variables that stay in memory, for one work-item, and of any one that has an initialiser.
pub const PRIVATE_BYTES: u64 = 16 << 20;
/// Bytes of `constant` and program-scope variables.
pub const DATA_BYTES: u64 = 1 << 30;
/// Bytes of one kernel's arguments.
pub const ARGUMENT_BYTES: u64 = 1 << 20;
/// Scalars in one LLVM value.
pub const VALUE_PARTS: u64 = 1 << 16;
/// Bytes in a SPIR-V module.
pub const SPIRV_BYTES: usize = 256 << 20;
/// Arrays and structs in a SPIR-V type, one inside the other, and constants that are computed from each other.
pub const SPIRV_DEPTH: u32 = 255;
/// Bytes in a SPIR-V type.
pub const SPIRV_TYPE_BYTES: u64 = 1 << 40;
/// Written out as text, a module's operands may take this many times its size, and `SPIRV_TEXT_BYTES` more.
pub const SPIRV_GROWTH: usize = 32;
pub const SPIRV_TEXT_BYTES: usize = 64 << 20;
/// The sub-group sizes that a kernel may require.
pub const SUB_GROUP_SIZES: [u32; 3] = [8, 16, 32];
