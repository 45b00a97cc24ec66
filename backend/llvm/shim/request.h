// What the caller asks of clang, and how clang asks back. src/clang.rs mirrors these types.
#pragma once

#include "shim.h"

enum class EntryKind : uint32_t { Missing, Directory, File };

struct Entry {
    EntryKind kind;
    uint64_t identity;
    Span contents;
};

// What a token means for the depth of the syntax tree.
enum class TokenClass : uint32_t {
    Other, Operand, Open, Close, OpenBrace, CloseBrace, Comma, Semicolon, Assign, If, Else, Case, Enum, Unparsed
};

// An object that has an initialiser.
struct Initialiser {
    uint64_t bytes, elements;
    bool isPrivate;
};

struct Request {
    const char *const *arguments;
    size_t argumentCount;
    Span name, source;
    bool wholeProgram;
    void *host;
    Entry (*find)(void *host, Span path);
    // Returns text to read in place of the predefined macros, or an empty span.
    Span (*prelude)(void *host, Span predefined);
    // Returns a message to stop the compilation with, or an empty span.
    Span (*watch)(void *host, TokenClass);
    // The same, for an initialiser.
    Span (*initialiser)(void *host, Initialiser);
};
