#include "base/scan.h"

#include "base/bytes.h"

enum {
    B = CHAR_BLANK,
    D = CHAR_DIGIT | CHAR_NAME,
    L = CHAR_NAME_START | CHAR_NAME,
    N = CHAR_NAME,
    E = CHAR_ENDS_STATEMENT,
    S = CHAR_SLASH,
};

// clang-format off
const uint8_t char_classes[256] = {
    E, 0, 0, 0, 0, 0, 0, 0, 0, B, E, 0, 0, E, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    B, 0, 0, 0, N, 0, 0, 0, 0, 0, 0, 0, 0, 0, L, S, D, D, D, D, D, D, D, D, D, D, 0, E, 0, 0, 0, N,
    0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, L,
    0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, 0,
};
// clang-format on

const char *skip_block_comment(const char *p)
{
    // A comment may hold a NUL; the zeros of the padding tell the end of the text from it.
    for (const char *rest = p + 2;; rest++) {
        const char *close = strstr(rest, "*/");
        if (close)
            return close + 2;
        rest += strlen(rest);
        if (!load64(rest))
            return p;
    }
}

// Generators line up their comments with long runs of blanks.
const char *skip_wide_blanks(const char *p)
{
    for (;;) {
        const unsigned_bytes16 c = load_bytes16(p);
        const unsigned size = first_match((c != ' ') & (c != '\t'));
        p += size;
        if (size == sizeof c)
            continue;
        const char *after = load16(p) == load16("/*") ? skip_block_comment(p) : p;
        if (after == p)
            return p;
        p = after;
    }
}
