// Passing over the comment that ends a line, and over whole statements with their comments.
//
// Editors show a few characters other than LF and CR as the end of a line. In a comment, such a character hides the
// text after it from the assembler but not from the reader, so every comment that is passed over here is checked for
// them.
#ifndef WAVESMITH_ASM_SOURCE_COMMENT_H
#define WAVESMITH_ASM_SOURCE_COMMENT_H

#include "asm/assembler.h"
#include "asm/source/skip.h"

// skip_comment() for a line that is not plain.
const char *skip_rare_comment(struct assembler *as, const char *p);

// `p` is at a comment that runs to the end of its line, or at that end. Returns the start of the next line.
static inline const char *skip_comment(struct assembler *as, const char *p)
{
    const char *next = skip_plain_line(p);
    return USUALLY(next) ? next : skip_rare_comment(as, p);
}

// The start of the statement after the one that holds `p`.
const char *skip_statement(struct assembler *as, const char *p);

// Finds the next statement from `p` on whose first word starts with a dot. Returns that word, or an empty slice at the
// end of the source; *start is where its line starts.
struct slice find_dotted_statement(struct assembler *as, const char *p, const char **start);

#endif
