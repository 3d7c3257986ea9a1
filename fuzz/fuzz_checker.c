// The checker, on code objects, on sources, and on any bytes as the code of a source. What --fix writes must assemble.
#include "dis/source/source.h"
#include "driver/fix/fix.h"
#include "harness.h"

enum { IS_CODE = 1, EVERY_CHECK = 2, WAVE64 = 4 };

static void check_source(struct trial *trial, struct inspection *inspection, struct slice text)
{
    struct diagnostics *diagnostics = trial->job.diagnostics;
    const struct source_file file = padded_file(trial, text);
    struct assemble_options options = short_assembly(&trial->target);
    options.limits.section_size = 1 << 14;
    if (!inspect_source(inspection, &file, &options, diagnostics))
        return;
    struct buffer fixed = {.memory = trial->job.memory};
    fix_source(inspection, &file, &options, &fixed);
    report_findings(inspection, diagnostics);
    buffer_append_slice(&trial->output, buffer_slice(&fixed));
    const struct build_options build = {OUTPUT_RELOCATABLE, short_assembly(&trial->target)};
    // Other sources may depend on the sizes that a fix changes.
    if (fixed.size > text.size && (trial->choices & IS_CODE) && !build_one(trial, buffer_slice(&fixed), &build).data)
        break_promise(trial, "a fixed source assembles");
}

void fuzz(struct trial *trial)
{
    struct inspection inspection;
    inspection_init(&inspection, trial->job.memory, "input",
                    DEFAULT_FINDINGS | (trial->choices & EVERY_CHECK ? STRICT_FINDINGS | REDUNDANCY_FINDINGS : 0));
    if (trial->choices & WAVE64)
        target_apply_attributes(&trial->target, SLICE("+wavefrontsize64"), &(struct target_error){0});
    if (trial->choices & IS_CODE) {
        disassemble_bytes(&trial->job, trial->data, &(struct source_options){.target = &trial->target});
        check_source(trial, &inspection, take_output(trial));
    } else if (!elf_has_magic(trial->data)) {
        check_source(trial, &inspection, trial->data);
    } else if (inspect_binary(&inspection, trial->data, &trial->target, trial->job.diagnostics)) {
        report_findings(&inspection, trial->job.diagnostics);
        report_unchecked(&inspection, trial->job.diagnostics);
    }
}
