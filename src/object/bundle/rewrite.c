#include "object/bundle/rewrite.h"

#include "base/bytes.h"
#include "base/search.h"
#include "object/bundle/writer.h"
#include "object/elf/edit.h"

// Each translation unit registers its bundle through such a record, in the section .hipFatBinSegment.
struct wrapper {
    uint32_t magic, version;
    uint64_t bundle, unused;
};

#define WRAPPER_MAGIC 0x48495046

// Offsets count from the start of the area: the whole of a file of bundles, or the section .hip_fatbin.
struct new_bundle {
    uint64_t start, old_size;
    uint64_t room; // Up to the next bundle.
    struct slice bytes;
    uint64_t shift; // Of all that follows it, once the area has grown.
};

struct rewriter {
    const struct container *container;
    struct memory *memory;
    struct diagnostics *diagnostics;
    struct slice area;
    VECTOR(struct new_bundle) bundles;
};

static bool refuse(const struct rewriter *rewriter, const char *problem)
{
    diagnostics_report(rewriter->diagnostics, SEVERITY_ERROR, rewriter->container->name, "%s", problem);
    return false;
}

// `replacements` are those of one bundle.
static bool remake_bundle(struct rewriter *rewriter, const struct replacement *replacements, size_t count)
{
    const struct slice stored = replacements->member.stored_bundle;
    const uint64_t start = (uintptr_t)stored.data - (uintptr_t)rewriter->area.data;
    if (!stored.size || start > rewriter->area.size || stored.size > rewriter->area.size - start)
        return refuse(rewriter, "keeps this code in an offload binary or in a section of its own, for a link that is "
                                "yet to come; replace it in the linked library or program");
    const struct bundle_reader reader = {rewriter->memory, rewriter->diagnostics, rewriter->container->name,
                                         (uint64_t)(stored.data - rewriter->container->bytes.data),
                                         rewriter->container->decompressed_limit};
    struct bundle bundle;
    if (!bundle_read(&reader, stored, &bundle))
        return false;
    for (size_t i = 0; i < count; i++)
        bundle.entries.items[replacements[i].member.entry].bytes = replacements[i].bytes;
    struct image image = {.memory = rewriter->memory};
    if (!bundle_write(bundle.entries.items, bundle.entries.count, &bundle.format, &image))
        return refuse(rewriter, "has a bundle whose version of the compressed format cannot hold 4 GiB");
    uint64_t room = stored.size;
    while (start + room < rewriter->area.size && !stored.data[room])
        room++;
    *VECTOR_PUSH(rewriter->memory, rewriter->bundles) =
        (struct new_bundle){start, stored.size, room, image_flatten(&image)};
    return true;
}

static bool remake_bundles(struct rewriter *rewriter, const struct replacement *replacements, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && replacements[end].member.bundle == replacements[first].member.bundle)
            end++;
        if (!remake_bundle(rewriter, replacements + first, end - first))
            return false;
    }
    return true;
}

// The area with its new bundles. Those after one that has outgrown its room move by whole pages.
static void append_area(struct rewriter *rewriter, struct image *out)
{
    uint64_t done = 0;
    uint64_t shift = 0;
    for (struct new_bundle *each = rewriter->bundles.items; each < rewriter->bundles.items + rewriter->bundles.count;
         each++) {
        image_append(out, rewriter->area.data + done, each->start - done);
        image_append(out, each->bytes.data, each->bytes.size);
        done = each->start + each->room;
        shift += each->bytes.size > each->room ? align_up(each->bytes.size - each->room, CODE_OBJECT_ALIGNMENT) : 0;
        each->shift = shift;
        if (done < rewriter->area.size)
            image_pad_to(out, done + shift);
    }
    image_append(out, rewriter->area.data + done, rewriter->area.size - done);
}

struct move {
    const struct rewriter *rewriter;
    struct elf_edit *edit;
    const struct elf_section *section;
    uint64_t address;    // The section's new one.
    bool *is_registered; // For each new bundle.
};

// How many of the new bundles start before the offset.
static size_t bundles_before(const struct rewriter *rewriter, uint64_t offset)
{
    return PARTITION_POINT(rewriter->bundles.count, i, rewriter->bundles.items[i].start < offset);
}

// The new bundle that was at the address, or NULL.
static const struct new_bundle *bundle_at(const struct move *move, uint64_t address)
{
    const struct rewriter *rewriter = move->rewriter;
    const size_t index = bundles_before(rewriter, address - move->section->address);
    const bool is_there =
        index < rewriter->bundles.count && rewriter->bundles.items[index].start == address - move->section->address;
    return is_there ? &rewriter->bundles.items[index] : NULL;
}

static uint64_t moved_address(const struct move *move, uint64_t address)
{
    const uint64_t offset = address - move->section->address;
    if (offset > move->section->size)
        return address;
    const size_t before = bundles_before(move->rewriter, offset);
    return move->address + offset + (before ? move->rewriter->bundles.items[before - 1].shift : 0);
}

static void note_registered(const struct move *move, uint64_t address)
{
    const struct new_bundle *bundle = bundle_at(move, address);
    if (bundle)
        move->is_registered[bundle - move->rewriter->bundles.items] = true;
}

static void move_symbols(const struct move *move, const struct elf_section *table)
{
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= table->contents.size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, table->contents.data + at, sizeof symbol);
        if (symbol.st_shndx != move->section - move->edit->elf->sections)
            continue;
        const struct new_bundle *bundle = bundle_at(move, symbol.st_value);
        if (bundle && symbol.st_size >= bundle->old_size && symbol.st_size <= bundle->room)
            symbol.st_size = bundle->bytes.size;
        symbol.st_value = moved_address(move, symbol.st_value);
        elf_edit_store(move->edit, table->offset + at, &symbol, sizeof symbol);
    }
}

// A pointer is a number in the record, or the sum that a relocation gives the loader.
static bool move_relocations(const struct move *move, const struct elf_section *table,
                             const struct elf_section *wrappers)
{
    const struct elf_file *elf = move->edit->elf;
    struct elf_relocations relocations;
    struct elf_symbols symbols = {0};
    if (!elf_read_relocations(elf, table, &relocations) ||
        (table->link && !elf_read_symbols(elf, &elf->sections[table->link], &symbols)))
        return false;
    for (size_t i = 0; i < relocations.count; i++) {
        const struct elf_relocation *relocation = &relocations.items[i];
        const uint64_t offset = relocation->offset - wrappers->address;
        if (offset >= wrappers->size || offset % sizeof(struct wrapper) != offsetof(struct wrapper, bundle))
            continue;
        const uint64_t base = relocation->symbol < symbols.count ? symbols.items[relocation->symbol].value : 0;
        const uint64_t target = base + (uint64_t)relocation->addend;
        const uint64_t addend = moved_address(move, target) - moved_address(move, base);
        note_registered(move, target);
        elf_edit_store(move->edit, table->offset + i * sizeof(Elf64_Rela) + offsetof(Elf64_Rela, r_addend), &addend,
                       sizeof addend);
    }
    return true;
}

static bool move_pointers(const struct move *move)
{
    const struct elf_file *elf = move->edit->elf;
    const struct elf_section *wrappers = elf_section_named(elf, ".hipFatBinSegment");
    for (size_t at = 0; wrappers && at + sizeof(struct wrapper) <= wrappers->contents.size;
         at += sizeof(struct wrapper)) {
        struct wrapper wrapper;
        memcpy(&wrapper, wrappers->contents.data + at, sizeof wrapper);
        if (wrapper.magic != WRAPPER_MAGIC)
            continue;
        note_registered(move, wrapper.bundle);
        wrapper.bundle = moved_address(move, wrapper.bundle);
        elf_edit_store(move->edit, wrappers->offset + at, &wrapper, sizeof wrapper);
    }
    for (const struct elf_section *table = elf->sections; table < elf->sections + elf->section_count; table++) {
        if (table->type == SHT_SYMTAB || table->type == SHT_DYNSYM)
            move_symbols(move, table);
        if (wrappers && table->type == SHT_RELA && table->flags & SHF_ALLOC && !move_relocations(move, table, wrappers))
            return false;
    }
    for (size_t i = 0; i < move->rewriter->bundles.count; i++)
        if (!move->is_registered[i])
            return refuse(move->rewriter, "has no room for the new code, and its bundle cannot move: no record in "
                                          ".hipFatBinSegment points to it");
    return true;
}

// The other bundles stay at their old places too, in case the host's code reads one directly.
static bool move_section(struct rewriter *rewriter, const struct elf_file *elf, const struct elf_section *section,
                         struct image *out)
{
    if (elf->type == ET_REL)
        return refuse(rewriter,
                      "is an object with no room for the new code; replace it in the linked library or program");
    struct elf_edit *edit = MEMORY_NEW(rewriter->memory, struct elf_edit);
    if (!elf_edit_start(edit, elf))
        return false;
    const size_t index = (size_t)(section - elf->sections);
    elf_edit_reclaim(edit, index);
    struct image area = {.memory = rewriter->memory};
    append_area(rewriter, &area);
    const uint64_t lead = section->address % CODE_OBJECT_ALIGNMENT;
    const struct move move = {rewriter, edit, section,
                              lead + elf_edit_reserve(edit, lead + area.size, section->alignment),
                              MEMORY_ARRAY(rewriter->memory, bool, rewriter->bundles.count)};
    if (!move_pointers(&move))
        return false;
    for (const struct new_bundle *each = rewriter->bundles.items;
         each < rewriter->bundles.items + rewriter->bundles.count; each++)
        elf_edit_patch(edit, section->offset + each->start, (struct slice){NULL, each->old_size});
    elf_edit_move(edit, index, move.address, image_flatten(&area));
    elf_edit_finish(edit, out);
    return true;
}

static bool rewrite_host_file(struct rewriter *rewriter, const struct replacement *replacements, size_t count,
                              struct image *out)
{
    struct elf_file *elf = MEMORY_NEW(rewriter->memory, struct elf_file);
    const struct container *container = rewriter->container;
    if (!elf_open(elf, rewriter->memory, rewriter->diagnostics, container->name, container->bytes))
        return false;
    const struct elf_section *section = elf_section_named(elf, ".hip_fatbin");
    rewriter->area = section ? section->contents : SLICE("");
    if (!remake_bundles(rewriter, replacements, count) || !section)
        return false;
    struct file_patch *patches = MEMORY_ARRAY(rewriter->memory, struct file_patch, 2 * rewriter->bundles.count);
    for (size_t i = 0; i < rewriter->bundles.count; i++) {
        const struct new_bundle *bundle = &rewriter->bundles.items[i];
        if (bundle->bytes.size > bundle->room)
            return move_section(rewriter, elf, section, out);
        const uint64_t start = section->offset + bundle->start;
        patches[2 * i] = (struct file_patch){start, bundle->bytes};
        patches[2 * i + 1] = (struct file_patch){start + bundle->bytes.size, {NULL, bundle->room - bundle->bytes.size}};
    }
    append_patched(container->bytes, patches, 2 * rewriter->bundles.count, out);
    return true;
}

bool container_rewrite(const struct container *container, const struct replacement *replacements, size_t count,
                       struct diagnostics *diagnostics, struct image *out)
{
    struct rewriter rewriter = {container, out->memory, diagnostics, container->bytes};
    if (replacements->member.bytes.data == container->bytes.data) {
        image_append(out, replacements->bytes.data, replacements->bytes.size);
        return true;
    }
    if (!starts_bundle(container->bytes))
        return rewrite_host_file(&rewriter, replacements, count, out);
    if (!remake_bundles(&rewriter, replacements, count))
        return false;
    append_area(&rewriter, out);
    return true;
}
