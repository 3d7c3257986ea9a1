#include "io/make_rule.h"

// How many backslashes must stand before a character. Make takes quotes off twice before it looks for a semicolon.
static size_t backslashes_for(char c, enum make_place place)
{
    if (c == ';')
        return 3;
    return strchr(place == MAKE_TARGET ? " #:%" : " \t#:|*?[", c) != NULL;
}

// A name such as lib(member) stands for a member of an archive.
static bool has_spelling(const char *name, enum make_place place)
{
    const bool is_member = strchr(name, '(') && slice_ends_with(slice_of(name), ")");
    return !is_member && !strpbrk(name, place == MAKE_TARGET ? "\n\t" : "\n") && !slice_ends_with(slice_of(name), "\\");
}

bool append_make_name(struct buffer *rule, const char *name, enum make_place place)
{
    // In a wildcard, every backslash quotes. Elsewhere, only those before a special character do.
    const bool is_wildcard = place != MAKE_TARGET && strpbrk(name, "*?[");
    size_t run = 0;
    for (const char *p = name; *p; p++) {
        const size_t quotes = backslashes_for(*p, place);
        if (!strchr("*?[", *p))
            buffer_fill(rule, '\\', quotes * run);
        buffer_fill(rule, '\\', quotes + (*p == '\\' && is_wildcard));
        run = *p == '\\' ? run + 1 + is_wildcard : 0;
        // This early in a line, "=" would make it an assignment, and no backslash prevents that.
        if (*p == '=' && place != MAKE_PREREQUISITE)
            buffer_append_text(rule, "$(strip =)");
        else
            buffer_fill(rule, *p, *p == '$' ? 2 : 1);
    }
    return has_spelling(name, place);
}
