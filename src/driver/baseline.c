#include "driver/baseline.h"

#include "base/characters.h"
#include "check/baseline.h"
#include "object/bundle/bundle.h"

struct error_filter {
    struct diagnostics *out;
    bool is_in_error; // The notes that come now belong to one.
};

static void pass_on_errors(void *context, const struct diagnostic *diagnostic)
{
    struct error_filter *filter = context;
    if (diagnostic->severity != SEVERITY_NOTE)
        filter->is_in_error = diagnostic->severity == SEVERITY_ERROR;
    if (filter->is_in_error)
        diagnostics_send(filter->out, diagnostic);
}

bool set_baseline(struct inspection *inspection, const struct source_file *old, bool is_raw,
                  const struct assemble_options *options, struct diagnostics *diagnostics)
{
    struct memory *memory = inspection->findings.memory;
    struct error_filter filter = {diagnostics};
    struct diagnostics errors = {pass_on_errors, &filter};
    struct assemble_options quiet = *options;
    quiet.printed = &(struct buffer){.memory = memory};
    struct inspection *run = MEMORY_NEW(memory, struct inspection);
    inspection_init(run, memory, old->name, inspection->findings.wanted);
    bool is_read = false;
    if (slice_starts_with(old->text, BUNDLE_MAGIC) || slice_starts_with(old->text, COMPRESSED_BUNDLE_MAGIC))
        diagnostics_report(&errors, SEVERITY_ERROR, old->name,
                           "this is a bundle; `wavesmith extract` gives its code objects");
    else if (elf_has_magic(old->text))
        is_read = inspect_binary(run, old->text, options->target, &errors);
    else
        is_read = is_raw && !has_lines_of_text(old->text) ? inspect_raw_code(run, old->text, options, &errors)
                                                          : inspect_source(run, old, &quiet, &errors) != NULL;
    if (is_read)
        inspection->findings.baseline = make_baseline(&run->code, &run->findings);
    else
        diagnostics_report(diagnostics, SEVERITY_NOTE, old->name,
                           "the baseline must be a source or a code object that can be checked");
    return is_read;
}
