// The two attempts, and the code and descriptors that the one which succeeds writes.
#include "driver/replace/parts.h"

#include "base/bytes.h"
#include "info/places.h"
#include "object/elf/relocation.h"
#include "object/kernels.h"

// The hardware fetches instructions ahead, and must find memory there.
enum { KERNEL_ALIGNMENT = 256, PREFETCH_ROOM = 1024, FIRST_VERSION = 3 };

static struct slice padding(const struct graft *graft, uint64_t size)
{
    const uint32_t word = code_padding_word(&graft->old->code.target);
    char *const bytes = memory_alloc(graft->memory, size, 1);
    for (uint64_t at = 0; at + sizeof word <= size; at += sizeof word)
        store32(bytes + at, word);
    return (struct slice){bytes, size};
}

static bool is_graftable(const struct opened_object *object, const struct kernel *kernel)
{
    const struct function *function = kernel->function;
    return (function && function->kernel == kernel && function->start == kernel->entry.offset &&
            function->section->data && kernel->descriptor->section->data) ||
           elf_error(&object->elf, "the kernel '%.*s' has no code of its own; " PATCH_ALL, SLICE_ARGS(kernel->name));
}

static bool pair_kernels(struct graft *graft)
{
    const struct opened_object *old = graft->old;
    const struct opened_object *patched = graft->patched;
    if (!old->code.is_linked || !patched->code.is_linked || identity_version(old->elf.identity) < FIRST_VERSION ||
        identity_version(old->elf.identity) != identity_version(patched->elf.identity))
        return elf_error(
            &patched->elf,
            "has only some kernels of %s, so both must be loadable, and of one code object version from 3 on",
            old->elf.name);
    for (size_t i = 0; i < patched->code.kernels.count; i++) {
        const struct kernel *kernel = &patched->code.kernels.items[i];
        const struct kernel *before =
            ((const struct kernel_info *)name_map_get(&old->kernels_by_name, kernel->name))->kernel;
        if (!is_graftable(old, before) || !is_graftable(patched, kernel))
            return false;
        // The padding after a section's last function is there for the prefetch.
        const struct function *function = before->function;
        const uint64_t end =
            function->limit < function->section->size ? function->limit : unpadded_end(&old->code, function);
        graft->kernels[i] = (struct grafted_kernel){before, kernel, end - function->start};
    }
    return true;
}

// `replaced` is by the index of a function. NULL if the place is in no kernel that is replaced.
static struct grafted_kernel *replaced_at(const struct graft *graft, struct grafted_kernel *const *replaced,
                                          struct place place)
{
    const struct function *function = place.section ? function_at(&graft->old->code, place) : NULL;
    return function ? replaced[function - graft->old->code.functions.items] : NULL;
}

static bool leads_elsewhere(const struct graft *graft, struct grafted_kernel *const *replaced, struct place to)
{
    const struct grafted_kernel *kernel = replaced_at(graft, replaced, to);
    return !kernel || elf_error(&graft->old->elf, "other code or data points into the kernel '%.*s'; " PATCH_ALL,
                                SLICE_ARGS(kernel->old->name));
}

// Code that counts addresses in a way that cannot be followed may reach the old code, which then stays.
static void keep_reachable_code(struct graft *graft, const struct opaque_span *span)
{
    for (size_t i = 0; i < graft->patched->code.kernels.count; i++) {
        const struct function *function = graft->kernels[i].old->function;
        if (function->section == span->start.section && function->start < span->end &&
            function->limit > span->start.offset)
            graft->kernels[i].room = 0;
    }
}

static bool is_sole_user(struct graft *graft)
{
    const struct code_object *code = &graft->old->code;
    struct grafted_kernel **replaced = MEMORY_ARRAY(graft->memory, struct grafted_kernel *, code->functions.count);
    for (size_t i = 0; i < graft->patched->code.kernels.count; i++)
        replaced[graft->kernels[i].old->function - code->functions.items] = &graft->kernels[i];
    struct addresses found = {0};
    for (size_t i = 0; i < code->functions.count; i++)
        if (!replaced[i] && !code->functions.items[i].is_data)
            find_addresses(graft->memory, code, &code->functions.items[i], &found);
    bool is_sole = true;
    for (size_t i = 0; is_sole && i < found.branches.count; i++)
        is_sole = leads_elsewhere(graft, replaced, found.branches.items[i].to);
    for (size_t i = 0; is_sole && i < found.distances.count; i++)
        is_sole = leads_elsewhere(graft, replaced, found.distances.items[i].to);
    for (size_t i = 0; i < found.opaque_spans.count; i++)
        keep_reachable_code(graft, &found.opaque_spans.items[i]);
    free_addresses(graft->memory, &found);
    for (size_t i = 0; i < code->object.sections.count; i++) {
        const struct object_section *section = code->object.sections.items[i];
        for (size_t j = 0; is_sole && j < section->relocations.count; j++) {
            const struct object_relocation *pointer = &section->relocations.items[j];
            if (pointer->type == RELOCATION_ABS64)
                is_sole = leads_elsewhere(graft, replaced, place_from_symbol(code, pointer->symbol, pointer->addend));
        }
    }
    return is_sole;
}

static bool is_code_or_constants(const struct object_section *section)
{
    return section->data && section->size && !(section->flags & SHF_WRITE) &&
           (holds_data(section) || (section->flags & SHF_ALLOC && section->flags & SHF_EXECINSTR));
}

static bool start_attempt(struct graft *graft)
{
    const struct object *object = &graft->patched->code.object;
    graft->shared.pieces.count = graft->carried.pieces.count = graft->problem.size = 0;
    graft->contents = MEMORY_ARRAY(graft->memory, char *, object->sections.count);
    for (size_t i = 0; i < object->sections.count; i++) {
        const struct object_section *section = object->sections.items[i];
        for (size_t j = 0; j < section->relocations.count && !(section->flags & SHF_WRITE); j++)
            if (relocation_kind(section->relocations.items[j].type)->formula == FORMULA_ABSOLUTE)
                return elf_error(&graft->patched->elf, "has the loader write into %.*s; " PATCH_ALL,
                                 SLICE_ARGS(section->name));
        if (section->data && section->flags & SHF_ALLOC)
            graft->contents[i] = slice_copy(graft->memory, (struct slice){section->data, section->size});
    }
    return elf_edit_start(&graft->edit, &graft->old->elf) && share_variables(graft);
}

static struct slice contents_of(const struct graft *graft, const struct graft_piece *piece)
{
    return (struct slice){graft->contents[piece->from.section->ordinal] + piece->from.offset, piece->size};
}

// Those that do not fit their old places follow one another in one new section.
static void carry_kernels(struct graft *graft)
{
    uint64_t size = 0;
    size_t section = 0;
    const size_t count = graft->patched->code.kernels.count;
    for (struct grafted_kernel *kernel = graft->kernels; kernel < graft->kernels + count; kernel++) {
        const struct function *function = kernel->patched->function;
        struct graft_piece piece = {kernel->patched->entry,
                                    unpadded_end(&graft->patched->code, function) - function->start};
        kernel->is_in_place = piece.size <= kernel->room;
        if (!kernel->is_in_place && !section)
            section =
                elf_edit_add_section(&graft->edit, file_section(graft->old, kernel->old->entry.section), CARRIED_MARK);
        piece.section = kernel->is_in_place
                            ? (size_t)(file_section(graft->old, kernel->old->entry.section) - graft->old->elf.sections)
                            : section;
        piece.address =
            kernel->is_in_place ? address_of(graft->old, kernel->old->entry) : align_up(size, KERNEL_ALIGNMENT);
        size = kernel->is_in_place ? size : piece.address + piece.size;
        *VECTOR_PUSH(graft->memory, graft->carried.pieces) = piece;
    }
    if (!section)
        return;
    size = align_up(size, KERNEL_ALIGNMENT) + PREFETCH_ROOM;
    const uint64_t address = elf_edit_reserve(&graft->edit, size, KERNEL_ALIGNMENT);
    for (size_t i = 0; i < count; i++)
        graft->carried.pieces.items[i].address += graft->kernels[i].is_in_place ? 0 : address;
    elf_edit_move(&graft->edit, section, address, padding(graft, size));
}

static void carry_sections(struct graft *graft)
{
    const struct code_object *code = &graft->patched->code;
    uint64_t alignment = graft->edit.page;
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (size_t i = 0; i < code->loaded.count; i++) {
        const struct object_section *section = code->loaded.items[i];
        if (!is_code_or_constants(section))
            continue;
        const uint64_t address = section_index(code, section)->address;
        const uint64_t room = section->flags & SHF_EXECINSTR ? PREFETCH_ROOM : 0;
        alignment = section->alignment > alignment ? section->alignment : alignment;
        start = address < start ? address : start;
        end = address + section->size + room > end ? address + section->size + room : end;
        *VECTOR_PUSH(graft->memory, graft->carried.pieces) = (struct graft_piece){{section, 0}, section->size, address};
    }
    start -= start % alignment;
    const uint64_t shift = elf_edit_reserve(&graft->edit, end - start, alignment) - start;
    for (size_t i = 0; i < graft->carried.pieces.count; i++) {
        struct graft_piece *piece = &graft->carried.pieces.items[i];
        const struct object_section *section = piece->from.section;
        const bool is_last_code = section->flags & SHF_EXECINSTR && i + 1 == graft->carried.pieces.count;
        piece->address += shift;
        piece->section = elf_edit_add_section(&graft->edit, file_section(graft->patched, section), CARRIED_MARK);
        elf_edit_move(&graft->edit, piece->section, piece->address,
                      padding(graft, piece->size + (is_last_code ? PREFETCH_ROOM : 0)));
    }
    for (size_t i = 0; i < code->kernels.count; i++)
        graft->kernels[i].is_in_place = false;
}

// Sections that overlap or lie far apart come from no linker, and would make a file of any size.
static bool is_compact(const struct opened_object *object)
{
    enum { MOST_SLACK = 1 << 26, MOST_SECTIONS = 64 };
    uint64_t first = 0;
    uint64_t end = 0;
    size_t count = 0;
    for (size_t i = 0; i < object->code.loaded.count; i++) {
        const struct object_section *section = object->code.loaded.items[i];
        const uint64_t address = section_index(&object->code, section)->address;
        if (!is_code_or_constants(section))
            continue;
        first = count++ ? first : address;
        if (address < end || address > INT64_MAX || address - first > object->elf.bytes.size + MOST_SLACK ||
            section->alignment > MOST_SLACK / 4 || count > MOST_SECTIONS)
            return elf_error(&object->elf, "has too many sections, or they overlap or lie far apart; " PATCH_ALL);
        end = address + section->size;
    }
    return true;
}

static bool has_variables(const struct graft *graft)
{
    for (size_t i = 0; i < graft->shared.pieces.count; i++)
        if (graft->shared.pieces.items[i].from.section->flags & SHF_WRITE)
            return true;
    return false;
}

static bool place_pieces(struct graft *graft)
{
    if (!start_attempt(graft))
        return false;
    const struct opaque_span *opaque = graft->addresses.opaque_spans.count ? graft->addresses.opaque_spans.items : NULL;
    if (opaque && has_variables(graft)) {
        append_place_name(&graft->problem, &graft->patched->code, opaque->user);
        return elf_error(&graft->patched->elf,
                         "the code at %s works out an address in a way that cannot be followed, and might lose its "
                         "variables; " PATCH_ALL,
                         buffer_text(&graft->problem));
    }
    if (!opaque && share_functions_and_constants(graft)) {
        carry_kernels(graft);
        if (relocate_pieces(graft))
            return true;
    }
    if (!is_compact(graft->patched) || !start_attempt(graft))
        return false;
    share_exported_constants(graft);
    carry_sections(graft);
    return relocate_pieces(graft) || elf_error(&graft->patched->elf, "%s; " PATCH_ALL, buffer_text(&graft->problem));
}

// A new section was given as padding, which its pieces now overwrite.
static void write_new_sections(struct graft *graft)
{
    const size_t first_new = graft->old->elf.section_count;
    for (size_t i = 0; i < graft->carried.pieces.count; i++) {
        const struct graft_piece *piece = &graft->carried.pieces.items[i];
        if (piece->section < first_new)
            continue;
        const uint64_t offset = piece->address - graft->edit.sections.items[piece->section].sh_addr;
        memcpy((char *)graft->edit.moved.items[piece->section - first_new].bytes.data + offset,
               contents_of(graft, piece).data, piece->size);
    }
}

static void write_kernel(struct graft *graft, const struct grafted_kernel *kernel)
{
    const struct graft_piece *piece = piece_at(&graft->carried, kernel->patched->entry);
    const uint64_t old_size = unpadded_end(&graft->old->code, kernel->old->function) - kernel->old->entry.offset;
    const bool has_grown = kernel->is_in_place && piece->size > old_size;
    const struct slice slot = padding(graft, has_grown ? piece->size : kernel->room ? old_size : 0);
    if (kernel->is_in_place)
        memcpy((char *)slot.data, contents_of(graft, piece).data, piece->size);
    elf_edit_patch(&graft->edit, file_offset(graft->old, kernel->old->entry), slot);

    const struct place descriptor = {kernel->old->descriptor->section, kernel->old->descriptor->value};
    const uint64_t entry = piece->address + (kernel->patched->entry.offset - piece->from.offset);
    char bytes[DESCRIPTOR_SIZE];
    memcpy(bytes, kernel->patched->descriptor_bytes.data, sizeof bytes);
    store64(bytes + DESCRIPTOR_ENTRY_OFFSET, entry - address_of(graft->old, descriptor));
    elf_edit_store(&graft->edit, file_offset(graft->old, descriptor), bytes, sizeof bytes);
}

bool graft_kernels(const struct opened_object *old, const struct opened_object *patched, struct image *out)
{
    struct graft *graft = MEMORY_NEW(out->memory, struct graft);
    *graft = (struct graft){out->memory, old, patched, .problem.memory = out->memory};
    graft->kernels = MEMORY_ARRAY(out->memory, struct grafted_kernel, patched->code.kernels.count);
    if (!pair_kernels(graft) || !is_sole_user(graft))
        return false;
    struct addresses *addresses = &graft->addresses;
    for (size_t i = 0; i < patched->code.functions.count; i++)
        if (!patched->code.functions.items[i].is_data)
            find_addresses(out->memory, &patched->code, &patched->code.functions.items[i], addresses);
    if (addresses->distances.count)
        addresses->distances.count = drop_shared_fields(addresses->distances.items, addresses->distances.count);
    if (!place_pieces(graft))
        return false;
    write_new_sections(graft);
    for (size_t i = 0; i < patched->code.kernels.count; i++)
        write_kernel(graft, &graft->kernels[i]);
    if (!update_symbols(graft) || !update_metadata(graft))
        return false;
    elf_edit_finish(&graft->edit, out);
    return true;
}
