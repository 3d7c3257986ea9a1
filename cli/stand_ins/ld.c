// `wavesmith ld`, which stands in for ld.lld.
#include "stand_ins/ld.h"

#include "commands/build_outputs.h"
#include "stand_ins/stand_in.h"

// Of BUILD_OPTIONS it has only those that a linker can use.
enum {
    SHARED = BUILD_OPTION_COUNT,
    PARTIAL,
    NO_UNDEFINED,
    BUILD_ID,
    KEYWORD,
    EMULATION,
    FLAVOR,
    IGNORED,
    IGNORED_VALUE
};

static const struct option options[] = {
    [SOURCE_MAX_SECTION_SIZE] = {"--max-section-size", "BYTES", "Limit the output to twice this size", OPTION_PLAIN},
    [SOURCE_MAX_ERRORS] = {"--max-errors", "N", "Stop after N errors", OPTION_PLAIN},
    [BUILD_OUTPUT] = {"-o --output", "FILE", "Write to FILE (default: a.out)", OPTION_JOINED},
    [BUILD_DEPENDENCY_FILE] = {"--dependency-file", "FILE", "Write a make rule with the inputs to FILE", OPTION_PLAIN},
    [SHARED] = {"-shared -Bshareable", NULL, "Write a loadable code object", OPTION_PLAIN},
    [PARTIAL] = {"-r --relocatable", NULL, "Write one relocatable object", OPTION_PLAIN},
    [NO_UNDEFINED] = {"--no-undefined", NULL, "Refuse undefined symbols, unless they are weak", OPTION_PLAIN},
    [BUILD_ID] = BUILD_ID_OPTION,
    [KEYWORD] = {"-z", "defs|undefs", "The same as --no-undefined, and its opposite", OPTION_JOINED},
    [EMULATION] = {"-m", "elf64_amdgpu", NULL, OPTION_JOINED},
    [FLAVOR] = {"-flavor", "gnu", NULL, OPTION_PLAIN},
    // These are about archives, libraries, bitcode or the linker's own running.
    [IGNORED] = {"--whole-archive --no-whole-archive --start-group --end-group --allow-shlib-undefined "
                 "--no-gc-sections --fatal-warnings --color-diagnostics --no-color-diagnostics",
                 NULL, NULL, OPTION_PLAIN},
    [IGNORED_VALUE] = {"-L -O -mllvm -plugin-opt --lto-O --lto-CGO --lto-partitions --threads", "VALUE", NULL,
                       OPTION_JOINED},
};

static void set_undefined_policy(ws_assemble_options *chosen, uint64_t flag)
{
    chosen->flags = (chosen->flags & ~(uint64_t)(WS_ALLOW_UNDEFINED | WS_FORBID_UNDEFINED)) | flag;
}

static bool read_option(const struct invocation *invocation, const struct given_option *given,
                        ws_assemble_options *chosen)
{
    const struct slice value = slice_of(given->value);
    if (given->option == NO_UNDEFINED || (given->option == KEYWORD && slice_is(value, "defs")))
        set_undefined_policy(chosen, WS_FORBID_UNDEFINED);
    else if (given->option == KEYWORD && slice_is(value, "undefs"))
        set_undefined_policy(chosen, WS_ALLOW_UNDEFINED);
    else if (given->option == KEYWORD && !slice_is(value, "noexecstack") && !slice_is(value, "relro"))
        return REFUSE_USAGE(invocation, "unknown option '-z %s'", given->value);
    else if (given->option == BUILD_ID)
        return read_build_id(invocation, given->value, chosen);
    else if ((given->option == EMULATION || given->option == FLAVOR) && !slice_is(value, options[given->option].value))
        return REFUSE_USAGE(invocation, "%s takes only %s, not '%s'", options[given->option].names,
                            options[given->option].value, given->value);
    return true;
}

static bool read_options(const struct invocation *invocation, const struct arguments *arguments,
                         ws_assemble_options *chosen)
{
    for (size_t i = 0; i < arguments->options.count; i++)
        if (!read_option(invocation, &arguments->options.items[i], chosen))
            return false;
    return chosen->output != WS_OUTPUT_RELOCATABLE || !(chosen->build_id_kind || chosen->build_id_size) ||
           REFUSE_USAGE(invocation, "a relocatable object takes no build id");
}

bool read_linker_words(const struct invocation *invocation, const char *const *words, size_t count,
                       ws_assemble_options *chosen)
{
    struct arguments arguments;
    if (!parse_arguments(invocation->memory, invocation->diagnostics, ld_command.options, count, (char *const *)words,
                         &arguments))
        return false;
    bool is_for_driver = arguments.operands.count || arguments.request != REQUEST_RUN;
    for (size_t i = 0; i < arguments.options.count; i++)
        is_for_driver |= arguments.options.items[i].option < SHARED || arguments.options.items[i].option == PARTIAL;
    return is_for_driver
               ? REFUSE_USAGE(invocation, "give files, limits, -r, --help and --version without -Wl or -Xlinker")
               : read_options(invocation, &arguments, chosen);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct build_plan plan = {.options.flags = WS_ALLOW_UNDEFINED};
    if (option_given(arguments, PARTIAL))
        plan.options.output = WS_OUTPUT_RELOCATABLE;
    if (!read_build_options(invocation, false, &plan) || !read_options(invocation, arguments, &plan.options))
        return EXIT_BAD_USAGE;
    for (size_t i = 0; i < arguments->operands.count; i++)
        if (!is_linkable(invocation, arguments->operands.items[i]))
            return EXIT_BAD_USAGE;
    if (option_given(arguments, SHARED) == option_given(arguments, PARTIAL))
        return USAGE_ERROR(invocation, "give either -shared, for a loadable code object, or -r");
    const char *output = option_value(arguments, BUILD_OUTPUT);
    plan_one_output(invocation, output ? output : "a.out", &plan);
    return make_outputs(invocation, &plan);
}

// Builds look for "GNU" to learn which options the linker takes.
static void describe_version(const struct invocation *invocation, struct buffer *text)
{
    (void)invocation;
    buffer_append_text(text, "LLD " LLVM_VERSION " (compatible with GNU linkers)\n");
}

const struct command ld_command = {
    .name = "ld",
    .summary = "Link with the options of ld.lld",
    .operands = "OBJECT...",
    .description = "Give -shared or -r. As in ld.lld, undefined symbols are left to the loader by default.\n",
    .options = OPTION_TABLE(options),
    .run = run,
    .describe_version = describe_version,
};
