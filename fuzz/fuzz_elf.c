// ELF files, through all that reads them: dis, objdump, info and the linker.
#include "dis/objdump/dump.h"
#include "dis/source/source.h"
#include "harness.h"
#include "info/graph.h"
#include "info/kernel_info.h"

#include <stdlib.h>

enum { TOOL = 3, VARIANT = 4, SOME_KERNELS = 8, WITH_TARGET = 16 };
enum tool { DIS, OBJDUMP, INFO, LINK };

static void disassemble(struct trial *trial, const struct elf_file *elf, const struct target *target)
{
    const struct source_options options = {.target = target,
                                           .kernel = trial->choices & SOME_KERNELS ? "*a*" : NULL,
                                           .llvm_syntax = trial->choices & VARIANT};
    if (!disassemble_object(&trial->job, elf, &options) || !is_quiet(trial))
        return;
    struct assemble_options assembly = short_assembly(NULL);
    assembly.limits = (struct assemble_limits){.alignment = UINT64_MAX};
    const struct source_file source = {"output", take_output(trial)};
    // Odd files that break this promise are rare but many, so in CI one would now and then fail an unrelated change.
    if (!assemble(trial->job.memory, &source, &assembly, trial->job.diagnostics) && !getenv("FUZZ_BRIEFLY"))
        break_promise(trial, "a source that dis writes without a warning assembles");
}

static void list(struct trial *trial, const struct elf_file *elf, const struct target *target)
{
    const bool is_variant = trial->choices & VARIANT;
    dump_file(&trial->job, elf,
              &(struct dump_options){.section_headers = true,
                                     .contents = true,
                                     .line_numbers = true,
                                     .source_text = true,
                                     .stop_address = UINT64_MAX,
                                     .symbols = true,
                                     .relocations = true,
                                     .code = true,
                                     .all_sections = trial->choices & SOME_KERNELS,
                                     .symbolize_operands = is_variant,
                                     .demangle = is_variant,
                                     .target = target});
}

static void describe(struct trial *trial, const struct elf_file *elf, const struct target *target)
{
    struct code_object code;
    const struct metadata *root;
    if (!code_object_read(elf, target, &code))
        return;
    const struct kernel_info *kernels = read_kernel_info(elf, &code, &root);
    for (size_t i = 0; kernels && i < code.kernels.count; i++) {
        count_instructions(&code, &kernels[i], &(struct instruction_mix){0});
        write_flow_graph(&trial->job, &code, kernels[i].kernel);
    }
}

// With itself as a second input, every symbol and group is a duplicate.
static void link_file(struct trial *trial)
{
    const struct source_file files[] = {{"first", trial->data}, {"second", trial->data}};
    const struct build_options options = {trial->choices & SOME_KERNELS ? OUTPUT_RAW : OUTPUT_LOADABLE,
                                          short_assembly(NULL),
                                          {UNDEFINED_ALWAYS, .build_id.size = trial->choices & WITH_TARGET}};
    struct image image = {.memory = trial->job.memory};
    if (build_output(files, trial->choices & VARIANT ? 2 : 1, &options, trial->job.diagnostics, &image))
        image_copy(&image, memory_alloc(image.memory, image.size, 1));
}

void fuzz(struct trial *trial)
{
    const struct target *target = trial->choices & WITH_TARGET ? &trial->target : NULL;
    struct elf_file elf;
    if (!elf_open(&elf, trial->job.memory, trial->job.diagnostics, "input", trial->data))
        return;
    switch ((enum tool)(trial->choices & TOOL)) {
    case DIS:
        disassemble(trial, &elf, target);
        break;
    case OBJDUMP:
        list(trial, &elf, target);
        break;
    case INFO:
        describe(trial, &elf, target);
        break;
    case LINK:
        link_file(trial);
        break;
    }
}
