// Reading the parts of a statement at as->cursor. Each function skips blanks first. Those named expect or read report
// an error when they return false; those named accept report nothing and then leave the cursor in place.
#ifndef WAVESMITH_ASM_SOURCE_CURSOR_H
#define WAVESMITH_ASM_SOURCE_CURSOR_H

#include "asm/assembler.h"
#include "base/scan.h"

// Where the next token starts.
static inline const char *asm_peek(struct assembler *as)
{
    return as->cursor = skip_blanks(as->cursor);
}

static inline bool asm_at_end(struct assembler *as)
{
    return at_statement_end(asm_peek(as));
}

static inline bool asm_accept(struct assembler *as, char c)
{
    const bool found = *asm_peek(as) == c;
    as->cursor += found;
    return found;
}

// Takes the identifier if it is `word`. One that starts with a dot is a directive, and may be in any case.
bool asm_accept_word(struct assembler *as, const char *word);

// Whether the word is that directive, in any case. `name` is in lower case.
static inline bool is_directive(struct slice word, const char *name)
{
    if (word.size != strlen(name))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (lower_case(word.data[i]) != name[i])
            return false;
    return true;
}

// Reports "expected WHAT", with what stands at the cursor instead, and returns false.
bool asm_expected(struct assembler *as, const char *what);

static inline bool asm_expect(struct assembler *as, char c)
{
    return asm_accept(as, c) || asm_expected(as, (const char[]){'\'', c, '\'', '\0'});
}

// Leaves the cursor at the statement's end.
static inline bool asm_expect_end(struct assembler *as)
{
    return asm_at_end(as) || asm_expected(as, "the end of the line");
}

// Reads an identifier or a quoted name. `what` is for an error, as in "a symbol name". The name holds until four more
// have been read.
bool asm_read_name(struct assembler *as, const char *what, struct slice *out);

// Reads a string, with its escapes replaced. The text holds until four more have been read.
bool asm_read_string(struct assembler *as, struct slice *out);

// Moves over the string, character literal or block comment at the cursor, or else over one byte. False for one that
// never ends, and for a byte that only they may hold.
bool asm_skip_token(struct assembler *as);

// The byte that a backslash and this letter stand for, or -1.
int simple_escape(char letter);

// For a directive that reads further lines itself: drops what is left of this statement, and moves to the first token
// of the next one that is not empty. False at the end of the text.
bool asm_next_statement(struct assembler *as);

// Takes the lines after this one, as they stand, up to the one that starts with `end_directive`; the cursor ends after
// that word. The slice points into the text that is being read, so a place in it can be given to asm_error().
bool asm_read_raw_block(struct assembler *as, const char *end_directive, struct slice *out);

#endif
