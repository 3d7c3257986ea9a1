// The symbol tables and the metadata of a grafted code object.
#include "driver/replace/parts.h"

#include "object/elf/output.h"
#include "object/kernels.h"
#include "object/metadata/notes.h"

struct symbol_update {
    struct graft *graft;
    const struct grafted_kernel **replaced; // By the index of a function of the old object.
    struct buffer entries, names;
};

static void place_entry(const struct graft *graft, struct place from, Elf64_Sym *entry)
{
    const struct graft_piece *piece = piece_at(&graft->carried, from);
    entry->st_shndx = (uint16_t)piece->section;
    entry->st_value = piece->address + (from.offset - piece->from.offset);
}

// A symbol at a replaced kernel's entry follows it. Returns false for one inside the old code, which has gone.
static bool update_entry(const struct symbol_update *update, const struct elf_symbol *symbol, Elf64_Sym *entry)
{
    const struct code_object *code = &update->graft->old->code;
    if (!symbol->section || !(symbol->section->flags & SHF_EXECINSTR) || symbol->type == STT_SECTION ||
        !code->loaded.count)
        return true;
    const struct object_section *first = code->loaded.items[0];
    const struct place place = place_at_distance(code, (struct place){first, 0},
                                                 (int64_t)(symbol->value - section_index(code, first)->address));
    const struct function *function = place.section ? function_at(code, place) : NULL;
    const struct grafted_kernel *kernel = function ? update->replaced[function - code->functions.items] : NULL;
    if (!kernel)
        return true;
    const struct object_symbol *own = kernel->patched->function->symbol;
    place_entry(update->graft, kernel->patched->entry, entry);
    entry->st_size = own && (entry->st_size || slice_equal(symbol->name, own->name)) ? own->size : 0;
    return place.offset == function->start && (symbol->type != STT_NOTYPE || symbol->binding != STB_LOCAL);
}

// A label of a kernel keeps its name. A copy of a function or a constant must not pass for the old one.
static void add_carried_symbols(struct symbol_update *update)
{
    const struct graft *graft = update->graft;
    const struct code_object *code = &graft->patched->code;
    struct buffer name = {.memory = graft->memory};
    for (size_t i = 0; i < code->object.symbols.count; i++) {
        const struct object_symbol *symbol = code->object.symbols.items[i];
        const struct place place = {symbol->section, symbol->value};
        if (!symbol->name.size || symbol->place != SYMBOL_IN_SECTION || piece_at(&graft->shared, place) ||
            !piece_at(&graft->carried, place))
            continue;
        const struct function *function = function_at(code, place);
        const bool is_in_kernel = function && function->kernel;
        if (is_in_kernel && function->start == place.offset &&
            (symbol->type != STT_NOTYPE || symbol->binding != STB_LOCAL))
            continue;
        name.size = 0;
        buffer_printf(&name, "%.*s%s", SLICE_ARGS(symbol->name), is_in_kernel ? "" : CARRIED_MARK);
        Elf64_Sym entry = {.st_name = elf_add_string(&update->names, buffer_slice(&name)),
                           .st_info = (uint8_t)ELF64_ST_INFO(STB_LOCAL, symbol->type),
                           .st_size = symbol->size};
        place_entry(graft, place, &entry);
        buffer_append(&update->entries, &entry, sizeof entry);
    }
}

static void set_contents(struct graft *graft, const struct elf_section *section, struct slice bytes)
{
    if (bytes.size == section->contents.size) {
        elf_edit_patch(&graft->edit, section->offset, bytes);
        return;
    }
    const uint64_t address =
        section->flags & SHF_ALLOC ? elf_edit_reserve(&graft->edit, bytes.size, section->alignment) : 0;
    elf_edit_patch(&graft->edit, section->offset, (struct slice){NULL, section->contents.size});
    elf_edit_move(&graft->edit, (size_t)(section - graft->old->elf.sections), address, bytes);
}

// The loader's table keeps its size and its order, on which the hash tables rest.
static bool update_table(struct symbol_update *update, const struct elf_section *table)
{
    struct graft *graft = update->graft;
    const struct elf_file *elf = &graft->old->elf;
    struct elf_symbols symbols;
    if (!elf_read_symbols(elf, table, &symbols))
        return false;
    if (!symbols.count)
        return true;
    const struct elf_section *strings = &elf->sections[table->link];
    const bool may_grow =
        table->type == SHT_SYMTAB && !(strings->flags & SHF_ALLOC) && table->link != graft->edit.header.e_shstrndx;
    update->entries = update->names = (struct buffer){.memory = graft->memory};
    buffer_append_slice(&update->names, strings->contents);
    uint32_t local_count = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, table->contents.data + i * sizeof entry, sizeof entry);
        const bool stays = update_entry(update, &symbols.items[i], &entry);
        if (!stays && symbols.items[i].binding != STB_LOCAL)
            return elf_error(elf, "exports '%.*s' from inside a kernel that is replaced; " PATCH_ALL,
                             SLICE_ARGS(symbols.items[i].name));
        if (stays || !may_grow)
            buffer_append(&update->entries, &entry, sizeof entry);
        if (i == 0 && may_grow)
            add_carried_symbols(update);
        local_count =
            symbols.items[i].binding == STB_LOCAL ? (uint32_t)(update->entries.size / sizeof entry) : local_count;
    }
    set_contents(graft, table, buffer_slice(&update->entries));
    if (may_grow) {
        graft->edit.sections.items[table - elf->sections].sh_info = local_count;
        set_contents(graft, strings, buffer_slice(&update->names));
    }
    return true;
}

bool update_symbols(struct graft *graft)
{
    const struct opened_object *old = graft->old;
    struct symbol_update update = {
        graft, MEMORY_ARRAY(graft->memory, const struct grafted_kernel *, old->code.functions.count)};
    for (size_t i = 0; i < graft->patched->code.kernels.count; i++)
        update.replaced[graft->kernels[i].old->function - old->code.functions.items] = &graft->kernels[i];
    return update_table(&update, elf_section_of_type(&old->elf, SHT_DYNSYM)) &&
           update_table(&update, elf_section_of_type(&old->elf, SHT_SYMTAB));
}

static struct slice packed(struct memory *memory, const struct metadata *node)
{
    struct buffer bytes = {.memory = memory};
    if (node)
        metadata_to_msgpack(node, &bytes);
    return buffer_slice(&bytes);
}

// Sets *is_changed if the document has an entry that the patched object has otherwise.
static bool replace_entries(const struct graft *graft, struct metadata *root, bool *is_changed)
{
    const struct opened_object *patched = graft->patched;
    const struct metadata kernels = metadata_list(root, "amdhsa.kernels");
    for (size_t i = 0; i < kernels.count; i++) {
        struct slice name = metadata_text(&kernels.items[i], ".symbol");
        name.size -= slice_ends_with(name, ".kd") ? strlen(".kd") : 0;
        const struct kernel_info *info = name_map_get(&patched->kernels_by_name, name);
        if (info && !info->metadata)
            return elf_error(&patched->elf, "has no metadata for '%.*s', which the runtime needs to launch it",
                             SLICE_ARGS(name));
        if (info && !slice_equal(packed(graft->memory, &kernels.items[i]), packed(graft->memory, info->metadata))) {
            kernels.items[i] = *info->metadata;
            *is_changed = true;
        }
    }
    return true;
}

static bool update_notes(struct graft *graft, const struct elf_section *section)
{
    const struct elf_file *elf = &graft->old->elf;
    struct elf_notes notes = {0};
    if (!elf_read_notes(elf, section, &notes))
        return false;
    struct buffer contents = {.memory = graft->memory};
    bool any_changed = false;
    for (const struct elf_note *note = notes.items; note && note < notes.items + notes.count; note++) {
        struct metadata root;
        bool is_changed = false;
        if (is_metadata_note(note) &&
            !(read_metadata_note(elf, note, &root) && replace_entries(graft, &root, &is_changed)))
            return false;
        if (is_changed)
            elf_append_note(&contents, "AMDGPU", note->type, packed(graft->memory, &root));
        else
            buffer_append_slice(&contents, note->whole);
        any_changed |= is_changed;
    }
    if (any_changed)
        set_contents(graft, section, buffer_slice(&contents));
    return true;
}

// The kernels share the table of printf's formats, and refer to them by number.
bool update_metadata(struct graft *graft)
{
    const struct opened_object *old = graft->old;
    const struct metadata *formats = metadata_get(graft->patched->metadata, "amdhsa.printf");
    if (formats && !slice_equal(packed(graft->memory, formats),
                                packed(graft->memory, metadata_get(old->metadata, "amdhsa.printf"))))
        return elf_error(&graft->patched->elf, "changes amdhsa.printf, which the other kernels share; " PATCH_ALL);
    for (size_t i = 1; i < old->elf.section_count; i++)
        if (old->elf.sections[i].type == SHT_NOTE && !update_notes(graft, &old->elf.sections[i]))
            return false;
    return true;
}
