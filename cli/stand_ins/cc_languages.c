#include "stand_ins/cc_languages.h"

#include "stand_ins/stand_in.h"

enum language { LANGUAGE_BY_CONTENTS, LANGUAGE_ASSEMBLY, LANGUAGE_PREPROCESSED, LANGUAGE_COMPILED };

static bool has_suffix_in(const char *path, const char *suffixes)
{
    const char *const dot = strrchr(path, '.');
    while (dot && *suffixes)
        if (slice_is(next_option_name(&suffixes), dot))
            return true;
    return false;
}

static enum language language_of(const char *path, const char *named)
{
    if (strcmp(named, "none") != 0)
        return strcmp(named, "assembler") == 0            ? LANGUAGE_ASSEMBLY
               : strcmp(named, "assembler-with-cpp") == 0 ? LANGUAGE_PREPROCESSED
                                                          : LANGUAGE_COMPILED;
    if (strcmp(path, "-") == 0 || has_suffix_in(path, ".s .asm"))
        return LANGUAGE_ASSEMBLY;
    if (has_suffix_in(path, ".S .sx"))
        return LANGUAGE_PREPROCESSED;
    return has_suffix_in(path, ".c .C .cc .cpp .cxx .cu .hip .cl .ll .bc") ? LANGUAGE_COMPILED : LANGUAGE_BY_CONTENTS;
}

bool read_languages(const struct invocation *invocation, size_t x_option, struct languages *out)
{
    const struct arguments *arguments = invocation->arguments;
    *out = (struct languages){MEMORY_ARRAY(invocation->memory, bool, arguments->operands.count)};
    const char *named = "none";
    for (size_t i = 0, next = 0; i < arguments->operands.count; i++) {
        for (; next < arguments->options.count && arguments->options.items[next].operands_before <= i; next++)
            named = arguments->options.items[next].option == x_option ? arguments->options.items[next].value : named;
        const char *const path = arguments->operands.items[i];
        const enum language language = language_of(path, named);
        if (language == LANGUAGE_COMPILED)
            return REFUSE_USAGE(invocation, "%s needs a compiler; if it is assembly, put -x assembler before it", path);
        // Clang hands any other file to the linker.
        if (language == LANGUAGE_BY_CONTENTS && invocation->tool_name && !is_linkable(invocation, path))
            return false;
        out->needs_preprocessor[i] = language == LANGUAGE_PREPROCESSED;
        out->preprocessed_count += language == LANGUAGE_PREPROCESSED;
        out->source_count += language != LANGUAGE_BY_CONTENTS;
    }
    return true;
}
