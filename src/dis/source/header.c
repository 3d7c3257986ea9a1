// The comments at the top of a source: where it came from, and what it leaves out or cannot say.
#include "dis/source/parts.h"

#include "base/escape.h"
#include "object/kernels.h"

enum { OLDEST_VERSION_IN_LLVM = 4, ADDRESS_BITS = 48 };

bool is_debug_section(const struct object_section *section)
{
    return !(section->flags & SHF_ALLOC) &&
           (slice_starts_with(section->name, ".debug") || slice_starts_with(section->name, ".zdebug") ||
            section->flags & SHF_COMPRESSED);
}

void write_remark(const struct source *source, const struct job *job, enum severity severity, const char *text)
{
    diagnostics_report(job->diagnostics, severity, source->elf->name, "%s", text);
    buffer_printf(&job->out->text, "; %s: %s\n", severity == SEVERITY_NOTE ? "note" : "warning", text);
}

static void warn_of_symbols(const struct source *source, const struct job *job)
{
    const struct object *object = &source->code.object;
    bool has_renamed = false;
    bool has_oversized = false;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *symbol = object->symbols.items[i];
        has_renamed |= source->is_renamed[i] && symbol->binding != STB_LOCAL;
        has_oversized |= symbol->place == SYMBOL_LDS && symbol->size > largest_lds_symbol(&source->code.target);
    }
    if (has_renamed)
        write_remark(source, job, SEVERITY_WARNING, "a global symbol gets a suffix, since its name is taken");
    if (has_oversized)
        write_remark(source, job, SEVERITY_WARNING, "an LDS symbol is larger than the LDS, so it will not assemble");
}

void write_header(const struct source *source, const struct job *job)
{
    const struct object *object = &source->code.object;
    buffer_append_text(&job->out->text, "; ");
    append_printable(&job->out->text, slice_of(source->elf->name));
    buffer_printf(&job->out->text, "\n; Assemble with: wavesmith as%s\n", source->code.is_linked ? "" : " -c");
    bool has_debug_sections = false;
    bool has_huge_section = false;
    for (size_t i = 0; i < object->sections.count; i++) {
        has_debug_sections |= is_debug_section(object->sections.items[i]);
        has_huge_section |= object->sections.items[i]->size >> ADDRESS_BITS != 0;
    }
    if (has_debug_sections)
        write_remark(source, job, SEVERITY_NOTE, "the debug sections are left out");
    if (source->is_partial)
        write_remark(source, job, SEVERITY_NOTE, "the kernels that do not match are left out");
    if (source->options->llvm_syntax && identity_version(object->identity) &&
        identity_version(object->identity) < OLDEST_VERSION_IN_LLVM)
        write_remark(source, job, SEVERITY_WARNING, "LLVM 22 does not assemble code objects of this version");
    const struct identity made =
        identity_of_target(&source->code.target, object->identity.os_abi, identity_version(object->identity));
    if (made.flags != object->identity.flags || made.abi_version != object->identity.abi_version)
        write_remark(source, job, SEVERITY_WARNING, "no target id gives exactly the flags of this ELF header");
    if (has_huge_section)
        write_remark(source, job, SEVERITY_WARNING,
                     "a section is larger than any GPU's memory, so it may not assemble");
    warn_of_symbols(source, job);
    buffer_append_char(&job->out->text, '\n');
}
