// `wavesmith cc`, which stands in for clang as an assembler and linker.
#include "commands/build_outputs.h"
#include "options/baseline.h"
#include "options/target_options.h"
#include "stand_ins/cc_languages.h"
#include "stand_ins/ld.h"
#include "stand_ins/predefined_macros.h"
#include "stand_ins/stand_in.h"

enum {
    MCPU = BUILD_OPTION_COUNT,
    LANGUAGE,
    ONLY_PREPROCESS,
    PARTIAL_LINK,
    CHECK,
    BASELINE,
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
    UNDEFINE,
    FORCED_INCLUDE,
    FORCED_MACROS,
    QUOTE_DIRECTORY,
    SYSTEM_DIRECTORY,
    NO_LINE_MARKERS,
    SHOW_MACROS,
    IGNORED_FLAG,
    IGNORED_LEVEL,
    IGNORED_WITH_VALUE,
};

static const struct option options[] = {
    BUILD_OPTIONS,
    [MCPU] = MCPU_OPTION,
    [LANGUAGE] = {"-x", "LANGUAGE", "assembler or assembler-with-cpp, for the inputs after it", OPTION_JOINED},
    [ONLY_PREPROCESS] = {"-E", NULL, "Only run the preprocessor", OPTION_PLAIN},
    [PARTIAL_LINK] = {"-r", NULL, "Link into one relocatable object", OPTION_PLAIN},
    [CHECK] = CHECK_OPTION,
    [BASELINE] = BASELINE_OPTION,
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
    [LINKER_LIST] = {"-Wl,", "LIST", "For the linker: options of `wavesmith ld`", OPTION_JOINED},
    [LINKER_WORD] = {"-Xlinker", "WORD", "The same", OPTION_PLAIN},
    // From here to SHOW_MACROS, each has the one name that cpp knows it by.
    [UNDEFINE] = {"-U", "NAME", "For the preprocessor, as are -D, -I, -imacros, -iquote, -isystem, -P and -dM",
                  OPTION_JOINED},
    [FORCED_INCLUDE] = {"-include", "FILE", "Have the preprocessor read FILE first", OPTION_PLAIN},
    [FORCED_MACROS] = {"-imacros", "FILE", NULL, OPTION_PLAIN},
    [QUOTE_DIRECTORY] = {"-iquote", "DIRECTORY", NULL, OPTION_JOINED},
    [SYSTEM_DIRECTORY] = {"-isystem", "DIRECTORY", NULL, OPTION_JOINED},
    [NO_LINE_MARKERS] = {"-P", NULL, NULL, OPTION_PLAIN},
    [SHOW_MACROS] = {"-dM", NULL, NULL, OPTION_PLAIN},
    // These make no difference to clang either, when it assembles.
    [IGNORED_FLAG] =
        {"-w -O -pipe -shared -fPIC -fpic -nogpulib -nostdlib -fintegrated-as -Qunused-arguments "
         "-fcolor-diagnostics -fno-color-diagnostics -integrated-as -nogpuinc -nostdinc -no-canonical-prefixes "
         "--no-default-config -ffunction-sections -fdata-sections",
         NULL, NULL, OPTION_PLAIN},
    [IGNORED_LEVEL] = {"-O0 -O1 -O2 -O3 -Os -Oz -Og", NULL, NULL, OPTION_PLAIN},
    [IGNORED_WITH_VALUE] = {"-Xclang -std --rocm-path -fuse-ld -fvisibility", "VALUE", NULL, OPTION_JOINED},
};

// The command line, with what was meant for the assembler and the linker taken out of its wrappers.
struct unwrapped {
    struct arguments arguments;
    struct invocation invocation; // With those arguments.
    struct word_list assembler, linker, features;
};

static void add_option(struct unwrapped *line, size_t option, const char *value)
{
    *VECTOR_PUSH(line->invocation.memory, line->arguments.options) = (struct given_option){option, value};
}

static void add_words(struct unwrapped *line, const struct given_option *given)
{
    struct memory *memory = line->invocation.memory;
    struct word_list *list =
        given->option == ASSEMBLER_LIST || given->option == ASSEMBLER_WORD ? &line->assembler : &line->linker;
    if (given->option == ASSEMBLER_LIST || given->option == LINKER_LIST)
        split_at_commas(memory, given->value, list);
    else if (*given->value)
        *VECTOR_PUSH(memory, list->words) = given->value;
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
    for (size_t i = 0; i < line->assembler.words.count; i++) {
        const char *word = line->assembler.words.items[i];
        const char *value = NULL;
        size_t row = 0;
        while (row < COUNT_OF(known) && !(value = after_option(word, known[row].name)))
            row++;
        if (!value && !after_option(word, "noexecstack"))
            return REFUSE_USAGE(&line->invocation, "unknown assembler option '%s'", word);
        if (!value)
            continue;
        if (!*value && ++i == line->assembler.words.count)
            return REFUSE_USAGE(&line->invocation, "the assembler option '%s' needs a value", word);
        value = *value ? value : line->assembler.words.items[i];
        if (known[row].option == MCPU)
            *VECTOR_PUSH(line->invocation.memory, line->features.words) = value;
        else
            add_option(line, known[row].option, value);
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
    for (size_t i = 0; i < line->features.words.count; i++)
        buffer_printf(&list, "%s,", line->features.words.items[i]);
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

// Under clang's name, a line with no triple is for the host.
static bool is_for_amdgcn(const struct invocation *invocation)
{
    return !invocation->tool_name || option_given(invocation->arguments, BUILD_TRIPLE) ||
           REFUSE_USAGE(invocation, "without --target=" HSA_TRIPLE " this is work for the host");
}

// Of the wrapped line, since a -I that came through -Wa is for the assembler alone.
static bool read_preprocessor_options(const struct invocation *wrapped, struct build_plan *plan)
{
    struct preprocessor *preprocessor = &plan->preprocessor;
    predefine_macros(wrapped->memory, plan->options.target, preprocessor);
    for (size_t i = 0; i < wrapped->arguments->options.count; i++) {
        const struct given_option *given = &wrapped->arguments->options.items[i];
        const size_t last = plan->only_preprocesses ? SHOW_MACROS : SYSTEM_DIRECTORY;
        if (given->option == SOURCE_WARNING && slice_starts_with(slice_of(given->value), "p,"))
            return REFUSE_USAGE(wrapped, "give the preprocessor's options without -Wp");
        if (given->option != SOURCE_DEFINITION && given->option != SOURCE_INCLUDE_DIRECTORY &&
            (given->option < UNDEFINE || given->option > last))
            continue;
        const char *names = options[given->option].names;
        const char *const name = slice_copy(wrapped->memory, next_option_name(&names));
        *VECTOR_PUSH(wrapped->memory, preprocessor->options) = name;
        if (options[given->option].value)
            *VECTOR_PUSH(wrapped->memory, preprocessor->options) = given->value;
    }
    return !option_given(wrapped->arguments, SOURCE_NO_INCLUDES) ||
           REFUSE_USAGE(wrapped, "--no-includes cannot keep the preprocessor from reading files");
}

static bool plan_outputs(const struct invocation *invocation, const struct languages *languages,
                         struct build_plan *plan)
{
    const struct arguments *arguments = invocation->arguments;
    const char *output = option_value(arguments, BUILD_OUTPUT);
    const bool is_separate = option_given(arguments, BUILD_RELOCATABLE) && !plan->only_preprocesses;
    if (plan->only_preprocesses && languages->preprocessed_count < arguments->operands.count)
        return REFUSE_USAGE(invocation, "-E takes only sources for the preprocessor: .S, or -x assembler-with-cpp");
    if (is_separate && !output)
        return plan_separate_outputs(invocation, "", ".o", plan);
    if (is_separate && arguments->operands.count > 1)
        return REFUSE_USAGE(invocation, "cannot specify -o when generating multiple output files");
    plan_one_output(invocation, output ? output : plan->only_preprocesses ? "-" : "a.out", plan);
    return true;
}

// With -c nothing is linked, and clang passes over the linker's options.
static bool read_link(const struct unwrapped *line, ws_assemble_options *chosen)
{
    if (option_given(&line->arguments, BUILD_RELOCATABLE))
        return true;
    if (option_given(&line->arguments, PARTIAL_LINK))
        chosen->output = WS_OUTPUT_RELOCATABLE;
    return read_linker_words(&line->invocation, line->linker.words.items, line->linker.words.count, chosen);
}

static enum exit_status run(const struct invocation *wrapped)
{
    struct unwrapped line;
    unwrap(wrapped, &line);
    const struct invocation *invocation = &line.invocation;
    struct build_plan plan = {.options.flags = WS_LIKE_LLVM | WS_NO_NAMED_WARNINGS | WS_FORBID_UNDEFINED,
                              .only_preprocesses = option_given(wrapped->arguments, ONLY_PREPROCESS)};
    struct languages languages;
    if (!read_languages(wrapped, LANGUAGE, &languages) || !is_for_amdgcn(wrapped) || !read_assembler_words(&line) ||
        !read_build_options(invocation, languages.source_count || wrapped->tool_name, &plan) ||
        !read_target(&line, &plan.options) ||
        !read_debug_options(invocation, DWARF_VERSION, COMPILATION_DIRECTORY, &plan.options) ||
        !read_link(&line, &plan.options) || !plan_outputs(invocation, &languages, &plan) ||
        (languages.preprocessed_count && !read_preprocessor_options(wrapped, &plan)))
        return EXIT_BAD_USAGE;
    if (option_given(wrapped->arguments, BASELINE) && !option_given(wrapped->arguments, CHECK))
        return USAGE_ERROR(wrapped, "--baseline goes with --check");
    if (!read_baseline(wrapped, BASELINE, &plan.options))
        return EXIT_BAD_INPUT;
    plan.needs_preprocessor = languages.needs_preprocessor;
    plan.options.flags |= option_given(wrapped->arguments, CHECK) ? WS_REQUIRE_CLEAN : 0;
    choose_debug_lines(invocation->arguments, &plan.options);
    return make_outputs(invocation, &plan);
}

// Builds look for "clang" in the first line, for a number after "version", and for the architecture after "Target:".
static void describe_version(const struct invocation *invocation, struct buffer *text)
{
    const char *triple = option_value(invocation->arguments, BUILD_TRIPLE);
    const char *name = triple ? ws_triple_name(triple) : NULL;
    buffer_printf(text, "clang version " LLVM_VERSION "\nTarget: %s\n", name ? name : HSA_TRIPLE);
}

const struct command cc_command = {
    .name = "cc",
    .summary = "Assemble and link with the options of clang",
    .operands = "FILE...",
    .description =
        "It prints nothing on success: the named warnings are off unless -Wall is given. An undefined symbol is\n"
        "an error. As in clang, -D is for the preprocessor of .S files; -Wa,-defsym,NAME=VALUE sets a symbol.\n",
    .options = OPTION_TABLE(options),
    .run = run,
    .describe_version = describe_version,
};
