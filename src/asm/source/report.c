// Errors, warnings and notes about the source, each with the chain of expansions that led to it.
#include "asm/assembler.h"
#include "asm/macro/template.h"
#include "asm/source/skip.h"
#include "base/characters.h"

#include <inttypes.h>

enum { REPORT_COST = 1024 }; // Bounds what a runaway loop can print.

// One habit of a generator can earn a warning on thousands of lines, which would bury all other reports.
enum { MOST_REPEATS = 5, MOST_COUNTED_WARNINGS = 64 };

static void send(struct assembler *as, enum severity severity, const char *name, struct location location,
                 const char *message)
{
    struct diagnostic diagnostic = {.severity = severity, .name = name, .message = message};
    location_describe(location, &diagnostic);
    asm_charge(as, REPORT_COST + diagnostic.source_line.size);
    diagnostics_send(as->reports.diagnostics, &diagnostic);
}

static bool is_silenced(const struct assemble_options *options, const char *name)
{
    for (size_t i = 0; i < options->silenced_warning_count; i++)
        if (strcmp(options->silenced_warnings[i], name) == 0)
            return true;
    return !options->named_warnings;
}

// An unexpected character is the cause of whatever else seems wrong with its statement, and is often invisible.
static bool blame_stray_character(struct assembler *as, struct location *location)
{
    if (!as->statement || location->source != as->sources.top || location->where < as->statement)
        return false;
    const char *stray = find_stray_character(as->statement, as->sources.top->end);
    if (!stray)
        return false;
    char description[CHARACTER_DESCRIPTION_CAPACITY];
    location->where = stray;
    buffer_append_text(&as->message, describe_stray_character(stray, description));
    return true;
}

// Who turns .altmacro on for its %expression seldom expects that it also changes the body.
static void blame_bare_name(struct assembler *as, struct location location)
{
    const struct parameter_list *parameters = location.source ? location.source->bare_names : NULL;
    const struct parameter *bare = parameters ? find_bare_parameter(parameters, location_body_line(location)) : NULL;
    if (bare)
        asm_note_at(as, location,
                    "under .altmacro, the bare name '%.*s' on this line was replaced by its argument too; if it means "
                    "something else there, rename the parameter",
                    SLICE_ARGS(bare->name));
}

static void count_error(struct assembler *as, struct location location)
{
    if (as->reports.error_count++ < as->limits.errors)
        return;
    as->message.size = 0;
    buffer_printf(&as->message, "stopping at the limit of %" PRIu64 " errors; --max-errors raises it",
                  as->limits.errors);
    send(as, SEVERITY_ERROR, NULL, location, buffer_text(&as->message));
    asm_halt(as);
}

// Counts the warning in `as->message`. True if it has been shown often enough.
static bool is_repeat(struct assembler *as, const char *name)
{
    const char *const message = buffer_text(&as->message);
    for (size_t i = 0; i < as->reports.warnings.count; i++)
        if (strcmp(as->reports.warnings.items[i].message, message) == 0)
            return ++as->reports.warnings.items[i].count > MOST_REPEATS;
    if (as->reports.warnings.count < MOST_COUNTED_WARNINGS) {
        struct buffer copy = {.memory = as->memory};
        buffer_append_text(&copy, message);
        *ASM_PUSH(as, as->reports.warnings) = (struct repeated_warning){name, buffer_text(&copy), 1};
    }
    return false;
}

void asm_note_repeats(struct assembler *as)
{
    for (size_t i = 0; i < as->reports.warnings.count; i++) {
        const struct repeated_warning *warning = &as->reports.warnings.items[i];
        if (warning->count > MOST_REPEATS)
            diagnostics_report(as->reports.diagnostics, SEVERITY_NOTE, as->object->name,
                               "%" PRIu64 " more of the same %s warning; -Wno-%s turns it off",
                               warning->count - MOST_REPEATS, warning->name, warning->name);
    }
}

__attribute__((format(printf, 5, 0))) static void report(struct assembler *as, enum severity severity, const char *name,
                                                         struct location location, const char *format,
                                                         va_list arguments)
{
    if (severity == SEVERITY_ERROR && !as->halted)
        count_error(as, location);
    if (severity != SEVERITY_NOTE)
        as->reports.muted = name && severity == SEVERITY_WARNING && is_silenced(as->options, name);
    if (as->reports.muted || as->halted)
        return;
    as->message.size = 0;
    if (severity == SEVERITY_ERROR && blame_stray_character(as, &location))
        as->reports.muted = true;
    else
        buffer_vprintf(&as->message, format, arguments);
    if (name && severity == SEVERITY_WARNING && is_repeat(as, name)) {
        as->reports.muted = true;
        return;
    }
    send(as, severity, name, location, buffer_text(&as->message));
    if (severity == SEVERITY_ERROR)
        blame_bare_name(as, location);
    if (severity != SEVERITY_NOTE)
        asm_charge(as, location_trace(location, as->reports.diagnostics));
}

#define REPORT(severity, name, location)                                                                               \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    report(as, severity, name, location, format, arguments);                                                           \
    va_end(arguments)

bool asm_error(struct assembler *as, const char *where, const char *format, ...)
{
    REPORT(SEVERITY_ERROR, NULL, asm_glance(as, where));
    return false;
}

bool asm_error_at(struct assembler *as, struct location location, const char *format, ...)
{
    REPORT(SEVERITY_ERROR, NULL, location);
    return false;
}

void asm_warning(struct assembler *as, const char *name, const char *where, const char *format, ...)
{
    REPORT(SEVERITY_WARNING, name, asm_glance(as, where));
}

void asm_warning_at(struct assembler *as, const char *name, struct location location, const char *format, ...)
{
    REPORT(SEVERITY_WARNING, name, location);
}

void asm_note_at(struct assembler *as, struct location location, const char *format, ...)
{
    REPORT(SEVERITY_NOTE, NULL, location);
}
