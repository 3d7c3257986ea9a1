// A fat binary is the section .hip_fatbin: one bundle for each translation unit, with zeros between them. A host object
// that was compiled for separate device linking has a section for each member instead, or, from clang's new driver,
// offload binaries in .llvm.offloading.
#include "object/bundle/container.h"

#include "base/scratch.h"
#include "object/bundle/offload_binary.h"
#include "object/elf/reader.h"

struct walk {
    const struct container *container;
    struct memory *memory;
    struct diagnostics *diagnostics;
    container_visitor *visit;
    void *context;
    VECTOR(struct container_member) waiting;
    size_t bundle_count;
    struct slice rest; // Of the bundles being read.
    bool failed;
};

bool starts_bundle(struct slice bytes)
{
    return slice_starts_with(bytes, BUNDLE_MAGIC) || slice_starts_with(bytes, COMPRESSED_BUNDLE_MAGIC) ||
           slice_starts_with(bytes, OFFLOAD_BINARY_MAGIC);
}

static void add_member(struct walk *walk, struct bundle_entry entry, struct slice stored_bundle, size_t index)
{
    if (walk->container->entries_only || (entry.bytes.size && !slice_starts_with(entry.id, "host-")))
        *VECTOR_PUSH(walk->memory, walk->waiting) = (struct container_member){
            entry.id,      entry.bytes, walk->bundle_count, slice_starts_with(stored_bundle, COMPRESSED_BUNDLE_MAGIC),
            stored_bundle, index};
}

static void hand_over(struct walk *walk)
{
    if (walk->waiting.count && !walk->visit(walk->context, walk->waiting.items, walk->waiting.count))
        walk->failed = true;
    walk->waiting.count = 0;
}

struct bundle_step {
    struct walk *walk;
    struct memory scratch;
};

static void read_one_bundle(void *context)
{
    struct bundle_step *step = context;
    struct walk *walk = step->walk;
    const bool compressed = slice_starts_with(walk->rest, COMPRESSED_BUNDLE_MAGIC);
    const bool is_binary = slice_starts_with(walk->rest, OFFLOAD_BINARY_MAGIC);
    // An offload binary's ids are made up, and must last until its members are handed over.
    const struct bundle_reader reader = {
        is_binary ? walk->memory : &step->scratch, walk->diagnostics, walk->container->name,
        (uint64_t)(walk->rest.data - walk->container->bytes.data), walk->container->decompressed_limit};
    struct bundle bundle;
    if (!(is_binary ? offload_binary_read : bundle_read)(&reader, walk->rest, &bundle)) {
        walk->failed = true;
        return;
    }
    for (size_t i = 0; i < bundle.entries.count; i++)
        add_member(walk, bundle.entries.items[i], (struct slice){walk->rest.data, is_binary ? 0 : bundle.stored_size},
                   i);
    if (compressed)
        hand_over(walk);
    walk->bundle_count++;
    walk->rest = (struct slice){walk->rest.data + bundle.stored_size, walk->rest.size - bundle.stored_size};
}

static void read_bundles(struct walk *walk, struct slice bytes)
{
    for (walk->rest = bytes; walk->rest.size && !walk->failed;) {
        if (!walk->rest.data[0]) {
            walk->rest = (struct slice){walk->rest.data + 1, walk->rest.size - 1};
            continue;
        }
        struct bundle_step step = {.walk = walk};
        with_scratch(walk->memory, &step.scratch, read_one_bundle, &step);
    }
}

static void read_host_file(struct walk *walk, const struct elf_file *elf)
{
    const bool entries_only = walk->container->entries_only;
    bool found = entries_only;
    for (size_t i = 0; i < elf->section_count && !walk->failed; i++) {
        const struct elf_section *section = &elf->sections[i];
        const bool has_bundles =
            slice_is(section->name, ".hip_fatbin") || slice_starts_with(section->name, ".llvm.offloading");
        if (has_bundles && section->contents.size && !entries_only) {
            read_bundles(walk, section->contents);
            found = true;
        } else if (slice_starts_with(section->name, BUNDLE_MAGIC)) {
            const char *const name = section->name.data;
            const struct slice id = slice_between(name + strlen(BUNDLE_MAGIC), name + section->name.size);
            add_member(walk, (struct bundle_entry){id, section->contents}, SLICE(""), 0);
            found = true;
        }
    }
    if (!found)
        walk->failed = !elf_error(elf,
                                  "holds no AMD GPU code: it is an ELF file for machine %u, and has no fat binary "
                                  "(a .hip_fatbin or .llvm.offloading section)",
                                  elf->machine);
}

bool container_visit(const struct container *container, struct memory *memory, struct diagnostics *diagnostics,
                     container_visitor *visit, void *context)
{
    struct walk walk = {container, memory, diagnostics, visit, context, .failed = false};
    const struct slice bytes = container->bytes;
    struct elf_file elf;
    if (starts_bundle(bytes)) {
        read_bundles(&walk, bytes);
    } else if (!elf_has_magic(bytes)) {
        if (container->entries_only)
            return true;
        diagnostics_report(diagnostics, SEVERITY_ERROR, container->name, "%s",
                           bytes.size ? "has no ELF or offload bundle header, so it is no code object or container"
                                      : "is empty");
        return false;
    } else if (!elf_open(&elf, memory, diagnostics, container->name, bytes)) {
        return false;
    } else if (elf.machine == EM_AMDGPU && !container->entries_only) {
        add_member(&walk, (struct bundle_entry){.bytes = bytes}, SLICE(""), 0);
    } else {
        read_host_file(&walk, &elf);
    }
    if (!walk.failed)
        hand_over(&walk);
    return !walk.failed;
}
