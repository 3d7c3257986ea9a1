// `wavesmith cc`, which stands in for clang as an assembler and linker.
#include "commands/build_outputs.h"
#include "options/target_options.h"

#define CLANG_VERSION "22.1.8"

enum {
    MCPU = BUILD_OPTION_COUNT,
    LANGUAGE,
    WAVE64,
    NO_WAVE64,
    CUMODE,
    NO_CUMODE,
    TGSPLIT,
    NO_TGSPLIT,
    DEBUG_LEVEL,
    NO_DEBUG,
    DWARF_VERSION,
    COMPILATION_DIRECTORY,
    ASSEMBLER_LIST,
    ASSEMBLER_WORD,
    LINKER_LIST,
    LINKER_WORD,
    IGNORED_FLAG,
    IGNORED_LEVEL,
    IGNORED_WITH_VALUE,
};

static const struct option options[] = {
    BUILD_OPTIONS,
    [MCPU] = MCPU_OPTION,
    [LANGUAGE] = {"-x", "assembler", "Take the inputs as assembly, whatever their names", OPTION_JOINED},
    [WAVE64] = {"-mwavefrontsize64", NULL, "Assemble for wave64; -mno-wavefrontsize64 is the default", OPTION_PLAIN},
    [NO_WAVE64] = {"-mno-wavefrontsize64", NULL, NULL, OPTION_PLAIN},
    [CUMODE] = {"-mcumode", NULL, "Keep a work-group on one CU; -mno-cumode is the default", OPTION_PLAIN},
    [NO_CUMODE] = {"-mno-cumode", NULL, NULL, OPTION_PLAIN},
    [TGSPLIT] = {"-mtgsplit", NULL, "Let a work-group span CUs; -mno-tgsplit is the default", OPTION_PLAIN},
    [NO_TGSPLIT] = {"-mno-tgsplit", NULL, NULL, OPTION_PLAIN},
    [DEBUG_LEVEL] = {"-g1 -g2 -g3 -ggdb -gdwarf -gline-tables-only", NULL, NULL, OPTION_PLAIN},
    [NO_DEBUG] = {"-g0", NULL, NULL, OPTION_PLAIN},
    [DWARF_VERSION] = {"-gdwarf-", "N", "Like -g, in DWARF version N", OPTION_JOINED},
    [COMPILATION_DIRECTORY] = {"-fdebug-compilation-dir", "DIRECTORY", "Record this in place of the working directory",
                               OPTION_PLAIN},
    [ASSEMBLER_LIST] = {"-Wa,", "LIST", "For the assembler: -defsym,NAME=VALUE or -I,DIRECTORY", OPTION_JOINED},
    [ASSEMBLER_WORD] = {"-Xassembler -Xclangas -mllvm", "WORD", "The same, or -target-feature and then a feature",
                        OPTION_PLAIN},
    [LINKER_LIST] = {"-Wl,", "LIST", "For the linker: --build-id[=KIND]", OPTION_JOINED},
    [LINKER_WORD] = {"-Xlinker", "WORD", "The same", OPTION_PLAIN},
    // These make no difference to clang either, when it assembles.
    [IGNORED_FLAG] = {"-w -O -pipe -shared -fPIC -fpic -nogpulib -nostdlib -fintegrated-as -Qunused-arguments "
                      "-fcolor-diagnostics -fno-color-diagnostics",
                      NULL, NULL, OPTION_PLAIN},
    [IGNORED_LEVEL] = {"-O0 -O1 -O2 -O3 -Os -Oz -Og", NULL, NULL, OPTION_PLAIN},
    [IGNORED_WITH_VALUE] = {"-U -Xclang -std --rocm-path", "VALUE", NULL, OPTION_JOINED},
};

// The command line, with what was meant for the assembler and the linker taken out of its wrappers.
struct unwrapped {
    struct arguments arguments;
    struct invocation invocation; // With those arguments.
    VECTOR(const char *) assembler_words, linker_words, features;
};

static void add_option(struct unwrapped *line, size_t option, const char *value)
{
    *VECTOR_PUSH(line->invocation.memory, line->arguments.options) = (struct given_option){option, value};
}

static void add_words(struct unwrapped *line, const struct given_option *given)
{
    struct memory *memory = line->invocation.memory;
    const bool is_list = given->option == ASSEMBLER_LIST || given->option == LINKER_LIST;
    for (const char *rest = given->value; *rest;) {
        const struct slice word = {rest, is_list ? strcspn(rest, ",") : strlen(rest)};
        const char *copy = slice_copy(memory, word);
        if (given->option == ASSEMBLER_LIST || given->option == ASSEMBLER_WORD)
            *VECTOR_PUSH(memory, line->assembler_words) = copy;
        else
            *VECTOR_PUSH(memory, line->linker_words) = copy;
        rest += word.size + (rest[word.size] != '\0');
    }
}

static void unwrap(const struct invocation *invocation, struct unwrapped *line)
{
    *line = (struct unwrapped){.arguments = *invocation->arguments, .invocation = *invocation};
    line->invocation.arguments = &line->arguments;
    memset(&line->arguments.options, 0, sizeof line->arguments.options);
    for (size_t i = 0; i < invocation->arguments->options.count; i++) {
        const struct given_option *given = &invocation->arguments->options.items[i];
        // -D is for the preprocessor, and most -W options are for the compiler.
        const bool is_for_others = given->option == SOURCE_DEFINITION ||
                                   (given->option == SOURCE_WARNING && strcmp(given->value, "all") != 0 &&
                                    !slice_starts_with(slice_of(given->value), "no-"));
        if (given->option >= ASSEMBLER_LIST && given->option <= LINKER_WORD)
            add_words(line, given);
        else if (!is_for_others)
            add_option(line, given->option, given->value);
    }
}

// If the word is the option, with one dash or two, returns what follows its name and any "=".
static const char *after_option(const char *word, const char *name)
{
    const char *bare = word + strspn(word, "-");
    if (bare == word || !slice_starts_with(slice_of(bare), name))
        return NULL;
    return bare + strlen(name) + (bare[strlen(name)] == '=');
}

static bool read_assembler_words(struct unwrapped *line)
{
    static const struct {
        char name[28];
        size_t option; // MCPU stands for a feature.
    } known[] = {{"defsym", SOURCE_DEFINITION},
                 {"I", SOURCE_INCLUDE_DIRECTORY},
                 {"amdhsa-code-object-version", BUILD_VERSION},
                 {"target-feature", MCPU}};
    for (size_t i = 0; i < line->assembler_words.count; i++) {
        const char *word = line->assembler_words.items[i];
        const char *value = NULL;
        size_t row = 0;
        while (row < COUNT_OF(known) && !(value = after_option(word, known[row].name)))
            row++;
        if (!value && !after_option(word, "noexecstack"))
            return REFUSE_USAGE(&line->invocation, "unknown assembler option '%s'", word);
        if (!value)
            continue;
        if (!*value && ++i == line->assembler_words.count)
            return REFUSE_USAGE(&line->invocation, "the assembler option '%s' needs a value", word);
        value = *value ? value : line->assembler_words.items[i];
        if (known[row].option == MCPU)
            *VECTOR_PUSH(line->invocation.memory, line->features) = value;
        else
            add_option(line, known[row].option, value);
    }
    return true;
}

static bool read_linker_words(const struct unwrapped *line, ws_assemble_options *chosen)
{
    for (size_t i = 0; i < line->linker_words.count; i++) {
        const char *word = line->linker_words.items[i];
        const char *kind = after_option(word, "build-id");
        if (kind && !read_build_id(&line->invocation, kind, chosen))
            return false;
        if (!kind && strcmp(word, "--no-undefined") != 0 && strcmp(word, "-shared") != 0)
            return REFUSE_USAGE(&line->invocation, "unknown linker option '%s'", word);
    }
    return true;
}

// Whether the last given of a flag and its opposite is the flag.
static bool is_on(const struct arguments *arguments, size_t flag, size_t opposite)
{
    bool on = false;
    for (size_t i = 0; i < arguments->options.count; i++)
        on = arguments->options.items[i].option == flag || (on && arguments->options.items[i].option != opposite);
    return on;
}

static bool can_have_wave64(const char *id)
{
    ws_target *target;
    const ws_status status = ws_target_create(id, "+wavefrontsize64", &target, NULL);
    ws_target_free(target);
    return status != WS_BAD_INPUT;
}

static bool read_target(const struct unwrapped *line, ws_assemble_options *chosen)
{
    const struct arguments *arguments = &line->arguments;
    const char *id = chosen_processor(option_value(arguments, MCPU), option_value(arguments, BUILD_TRIPLE));
    // Builds give -mwavefrontsize64 to every processor, and clang takes it for those that have only wave32.
    const bool is_wave64 = is_on(arguments, WAVE64, NO_WAVE64) && (!id || can_have_wave64(id));
    struct buffer list = {.memory = line->invocation.memory};
    buffer_printf(&list, "%s%s%s", is_wave64 ? "+wavefrontsize64," : "",
                  is_on(arguments, CUMODE, NO_CUMODE) ? "+cumode," : "",
                  is_on(arguments, TGSPLIT, NO_TGSPLIT) ? "+tgsplit," : "");
    for (size_t i = 0; i < line->features.count; i++)
        buffer_printf(&list, "%s,", line->features.items[i]);
    chosen->attributes = buffer_text(&list);
    return !id || (chosen->target = make_target(&line->invocation, id, chosen->attributes));
}

static void choose_debug_lines(const struct arguments *arguments, ws_assemble_options *chosen)
{
    chosen->flags &= ~(uint64_t)WS_DEBUG_LINES;
    if (is_on(arguments, SOURCE_DEBUG, NO_DEBUG) || is_on(arguments, DEBUG_LEVEL, NO_DEBUG) ||
        is_on(arguments, DWARF_VERSION, NO_DEBUG))
        chosen->flags |= WS_DEBUG_LINES;
}

static bool is_assembly(const char *path)
{
    const struct slice name = slice_of(path);
    return slice_is(name, "-") || slice_ends_with(name, ".s") || slice_ends_with(name, ".asm");
}

// A "#" starts a comment, so a source that needs the preprocessor would be misread in silence.
static bool check_languages(const struct invocation *invocation, bool *has_source)
{
    static const char others[][6] = {".S", ".c", ".cc", ".cpp", ".cu", ".hip", ".cl", ".ll", ".bc"};
    const struct arguments *arguments = invocation->arguments;
    const char *language = option_value(arguments, LANGUAGE);
    *has_source = language && strcmp(language, "none") != 0;
    if (*has_source)
        return strcmp(language, "assembler") == 0 ||
               REFUSE_USAGE(invocation, "-x takes only 'assembler', not '%s': there is no compiler or preprocessor",
                            language);
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *path = arguments->operands.items[i];
        *has_source |= is_assembly(path);
        for (size_t j = 0; j < COUNT_OF(others); j++)
            if (slice_ends_with(slice_of(path), others[j]))
                return REFUSE_USAGE(invocation,
                                    "%s needs a compiler or a preprocessor; if it is plain assembly, give -x assembler",
                                    path);
    }
    return true;
}

static bool plan_outputs(const struct invocation *invocation, struct build_plan *plan)
{
    const char *output = option_value(invocation->arguments, BUILD_OUTPUT);
    if (plan->options.output == WS_OUTPUT_RELOCATABLE && !output)
        return plan_separate_outputs(invocation, "", ".o", plan);
    if (plan->options.output == WS_OUTPUT_RELOCATABLE && invocation->arguments->operands.count > 1)
        return REFUSE_USAGE(invocation, "cannot specify -o when generating multiple output files");
    plan_one_output(invocation, output ? output : "a.out", plan);
    return true;
}

static enum exit_status run(const struct invocation *wrapped)
{
    struct unwrapped line;
    unwrap(wrapped, &line);
    const struct invocation *invocation = &line.invocation;
    struct build_plan plan = {.options.flags = WS_LIKE_LLVM | WS_NO_NAMED_WARNINGS | WS_FORBID_UNDEFINED};
    bool has_source = false;
    if (!check_languages(invocation, &has_source) || !read_assembler_words(&line) ||
        !read_build_options(invocation, has_source, &plan) || !read_target(&line, &plan.options) ||
        !read_debug_options(invocation, DWARF_VERSION, COMPILATION_DIRECTORY, &plan.options) ||
        !read_linker_words(&line, &plan.options) || !plan_outputs(invocation, &plan))
        return EXIT_BAD_USAGE;
    choose_debug_lines(invocation->arguments, &plan.options);
    return make_outputs(invocation, &plan);
}

// Builds look for "clang" in the first line, for a number after "version", and for the architecture after "Target:".
static void describe_version(const struct invocation *invocation, struct buffer *text)
{
    const char *triple = option_value(invocation->arguments, BUILD_TRIPLE);
    const char *name = triple ? ws_triple_name(triple) : NULL;
    text->size -= slice_ends_with(buffer_slice(text), "\n");
    buffer_printf(text, ", compatible with clang version " CLANG_VERSION "\nTarget: %s\n", name ? name : HSA_TRIPLE);
}

const struct command cc_command = {
    .name = "cc",
    .summary = "Assemble and link with the options of clang",
    .operands = "FILE...",
    .description =
        "It prints nothing on success: the named warnings are off unless -Wall is given. An undefined symbol is\n"
        "an error. As in clang, -D does nothing for assembly; -Wa,-defsym,NAME=VALUE sets a symbol.\n",
    .options = OPTION_TABLE(options),
    .run = run,
    .describe_version = describe_version,
};
