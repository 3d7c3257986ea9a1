// Finds what ROCm's loader would refuse, and kernels that its runtime would not find.
#include "check/launch/launch.h"
#include "object/elf/relocation.h"

static void check_kernel(const struct code_object *code, const struct kernel *kernel, bool needs_entry,
                         struct findings *findings)
{
    const struct object_symbol *descriptor = kernel->descriptor;
    const struct site site = {.symbol = descriptor};
    if (descriptor->binding == STB_LOCAL || descriptor->visibility == STV_HIDDEN ||
        descriptor->visibility == STV_INTERNAL)
        add_finding(findings, FINDING_KIND_LOCAL_DESCRIPTOR, site,
                    "the loader cannot find '%.*s', which is local or hidden: put .globl %.*s before the descriptor",
                    SLICE_ARGS(descriptor->name), SLICE_ARGS(kernel->name));
    if (!kernel->metadata && !kernel->is_version2 && needs_entry)
        add_finding(findings, FINDING_KIND_MISSING_METADATA, site, "the runtime cannot find '%.*s', since %s",
                    SLICE_ARGS(kernel->name),
                    code->object.documents.count ? "no entry of amdhsa.kernels has it as its .symbol"
                                                 : "there is no .amdgpu_metadata");
}

// The loader looks a symbol without a type up among the variables that the host has defined, even if the code object
// defines it. Any name that it does not find there is an error, weak or not.
static void check_symbol(const struct object_symbol *symbol, struct findings *findings)
{
    const struct site site = {.symbol = symbol};
    if (symbol->binding == STB_LOCAL || symbol->visibility != STV_DEFAULT)
        return;
    if (symbol->place == SYMBOL_UNDEFINED && symbol->binding == STB_WEAK)
        add_finding(
            findings, FINDING_KIND_LOADER_SYMBOL, site,
            "the loader refuses the undefined weak symbol '%.*s' in a relocation: define it, or make it .hidden",
            SLICE_ARGS(symbol->name));
    else if (symbol->place != SYMBOL_UNDEFINED && symbol->place != SYMBOL_COMMON && symbol->type == STT_NOTYPE)
        add_finding(findings, FINDING_KIND_LOADER_SYMBOL, site,
                    "the loader takes '%.*s' for undefined, since it has no type: give it a .type, or make it .hidden",
                    SLICE_ARGS(symbol->name));
}

static void check_relocations(const struct object *object, struct findings *findings)
{
    bool *is_seen = MEMORY_ARRAY(findings->memory, bool, object->symbols.count);
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct object_section *section = object->sections.items[i];
        for (size_t j = 0; section->flags & SHF_ALLOC && j < section->relocations.count; j++) {
            const struct object_relocation *relocation = &section->relocations.items[j];
            const struct relocation_kind *kind = relocation_kind(relocation->type);
            if (!relocation->symbol || is_seen[relocation->symbol->ordinal] || !kind ||
                (kind->formula != FORMULA_ABSOLUTE && kind->formula != FORMULA_GOT))
                continue;
            is_seen[relocation->symbol->ordinal] = true;
            check_symbol(relocation->symbol, findings);
        }
    }
}

static void check_keys(const struct metadata_document *document, const struct metadata *map, enum metadata_level level,
                       struct findings *findings)
{
    static const char places[][24] = {[METADATA_IN_ROOT] = "at the top level",
                                      [METADATA_IN_KERNEL] = "in a kernel's entry",
                                      [METADATA_IN_ARGUMENT] = "in an entry of .args"};
    for (size_t i = 0; map->kind == METADATA_MAP && i < map->count; i++) {
        const struct metadata *key = &map->entries[i].key;
        const enum metadata_level meant = metadata_level_of(key, level);
        if (meant != level)
            add_finding(findings, FINDING_KIND_METADATA_LEVEL,
                        (struct site){.document = document->where, .yaml_offset = key->place},
                        "the key '%.*s' is %s, but the runtime looks for it %s", SLICE_ARGS(key->text), places[level],
                        places[meant]);
    }
}

static void check_levels(const struct metadata_document *document, struct findings *findings)
{
    check_keys(document, document->root, METADATA_IN_ROOT, findings);
    const struct metadata kernels = metadata_list(document->root, "amdhsa.kernels");
    for (size_t i = 0; i < kernels.count; i++) {
        check_keys(document, &kernels.items[i], METADATA_IN_KERNEL, findings);
        const struct metadata arguments = metadata_list(&kernels.items[i], ".args");
        for (size_t j = 0; j < arguments.count; j++)
            check_keys(document, &arguments.items[j], METADATA_IN_ARGUMENT, findings);
    }
}

void check_loading(const struct code_object *code, struct findings *findings)
{
    if (code->object.identity.os_abi != OS_ABI_HSA)
        return;
    // An entry with a wrong .symbol is probably that of the kernel which has none. No metadata at all is one fault.
    const bool has_stray_entry = has_finding(findings, FINDING_KIND_MISSING_SYMBOL);
    for (size_t i = 0; i < code->kernels.count; i++)
        check_kernel(code, &code->kernels.items[i], !has_stray_entry && (code->object.documents.count || !i), findings);
    check_relocations(&code->object, findings);
    for (size_t i = 0; i < code->object.documents.count; i++)
        check_levels(&code->object.documents.items[i], findings);
}
