#include "commands/dependencies.h"

#include "io/make_rule.h"
#include "io/output.h"

const char *dependency_path(struct memory *memory, const struct arguments *arguments, const char *output)
{
    if (option_given(arguments, BUILD_DEPENDENCY_FILE) || !option_given(arguments, BUILD_DEPENDENCIES))
        return option_value(arguments, BUILD_DEPENDENCY_FILE);
    struct buffer beside = {.memory = memory};
    buffer_printf(&beside, "%.*s.d", SLICE_ARGS(without_suffix(output)));
    return buffer_text(&beside);
}

struct rule {
    struct buffer text;
    const char *unspellable; // A name that make cannot read.
};

static void add_name(struct rule *rule, const char *name, enum make_place place)
{
    if (!append_make_name(&rule->text, name, place))
        rule->unspellable = name;
}

static void add_targets(struct rule *rule, const struct arguments *arguments, const char *output)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *given = &arguments->options.items[i];
        if (rule->text.size && (given->option == BUILD_DEPENDENCY_TARGET || given->option == BUILD_QUOTED_TARGET))
            buffer_append_char(&rule->text, ' ');
        if (given->option == BUILD_DEPENDENCY_TARGET)
            buffer_append_text(&rule->text, given->value);
        else if (given->option == BUILD_QUOTED_TARGET)
            add_name(rule, given->value, MAKE_TARGET);
    }
    if (!rule->text.size)
        add_name(rule, output, MAKE_TARGET);
}

bool write_dependencies(const struct planned_output *planned, const struct sources *sources)
{
    const struct job *job = sources->callbacks.job;
    const char *path = dependency_path(job->memory, sources->arguments, planned->output);
    if (!path)
        return true;
    struct rule rule = {.text.memory = job->memory};
    add_targets(&rule, sources->arguments, planned->output);
    buffer_append_char(&rule.text, ':');
    enum make_place place = MAKE_FIRST_PREREQUISITE;
    for (size_t i = 0; i < planned->input_count + sources->included.count; i++) {
        const char *name =
            i < planned->input_count ? planned->inputs[i] : sources->included.items[i - planned->input_count]->name;
        if (strcmp(name, "-") != 0) {
            buffer_append_char(&rule.text, ' ');
            add_name(&rule, name, place);
            place = MAKE_PREREQUISITE;
        }
    }
    buffer_append_char(&rule.text, '\n');
    for (size_t i = 0; i < sources->included.count && option_given(sources->arguments, BUILD_PHONY_TARGETS); i++) {
        add_name(&rule, sources->included.items[i]->name, MAKE_TARGET);
        buffer_append_text(&rule.text, ":\n");
    }
    if (rule.unspellable)
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, path, "a make rule cannot name the file '%s'",
                           rule.unspellable);
    return !rule.unspellable && write_output(path, buffer_slice(&rule.text), job->diagnostics);
}
