#include "object/elf/edit.h"

#include "base/bytes.h"
#include "base/sort.h"
#include "object/elf/output.h"

#include <stdalign.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 24, MOST_HEADERS = 1 << 14 };

// No file that can be loaded comes near this, and no sum of such addresses overflows.
#define HIGHEST_ADDRESS (UINT64_C(1) << 48)

// A program's file gets a hole as large as its zero-filled data: see offset_of_base().
#define LARGEST_HOLE (UINT64_C(1) << 32)

static bool is_program(const struct elf_edit *edit)
{
    for (size_t i = 0; i < edit->segments.count; i++)
        if (edit->segments.items[i].p_type == PT_INTERP)
            return true;
    return edit->header.e_type == ET_EXEC;
}

static const Elf64_Phdr *first_load(const struct elf_edit *edit)
{
    for (size_t i = 0; i < edit->segments.count; i++)
        if (edit->segments.items[i].p_type == PT_LOAD)
            return &edit->segments.items[i];
    return NULL;
}

// Linux before 5.18 finds a program's table of segments by its offset, as if the whole file were mapped in one piece.
static uint64_t offset_of_base(const struct elf_edit *edit)
{
    const Elf64_Phdr *first = first_load(edit);
    return is_program(edit) ? edit->base - (first->p_vaddr - first->p_offset) : align_up(edit->kept_size, edit->page);
}

// The table may gain a PT_LOAD and a PT_NOTE for each section that is moved, and an entry for itself.
static uint64_t room_for_segments(const struct elf_edit *edit)
{
    return (edit->segments.count + 2 * edit->sections.count + 2) * sizeof(Elf64_Phdr);
}

// GNU strip puts the table of segments right after the last segment's bytes, and keeps its address. So the table starts
// at that place in its page, and has a segment to itself.
static void find_base(struct elf_edit *edit)
{
    const Elf64_Phdr *first = first_load(edit);
    uint64_t end = is_program(edit) ? edit->kept_size + first->p_vaddr - first->p_offset : 0;
    uint64_t file_end = 0;
    for (const Elf64_Phdr *each = edit->segments.items; each < edit->segments.items + edit->segments.count; each++) {
        if (each->p_type != PT_LOAD)
            continue;
        end = each->p_vaddr + each->p_memsz > end ? each->p_vaddr + each->p_memsz : end;
        file_end = each->p_offset + each->p_filesz;
    }
    edit->base = align_up(end, edit->page);
    edit->table = edit->base + align_up(file_end, alignof(Elf64_Phdr)) % edit->page;
    edit->end = edit->table + room_for_segments(edit);
}

static bool read_segments(struct elf_edit *edit)
{
    const struct elf_file *elf = edit->elf;
    for (const Elf64_Phdr *each = elf->segments; each && each < elf->segments + elf->segment_count; each++) {
        *VECTOR_PUSH(elf->memory, edit->segments) = *each;
        if (each->p_type != PT_LOAD)
            continue;
        if (each->p_vaddr > HIGHEST_ADDRESS || each->p_memsz > HIGHEST_ADDRESS || each->p_align > LARGEST_PAGE ||
            each->p_align & (each->p_align - 1))
            return false;
        edit->page = each->p_align > edit->page ? each->p_align : edit->page;
    }
    return first_load(edit) && (!is_program(edit) || first_load(edit)->p_vaddr >= first_load(edit)->p_offset);
}

bool elf_edit_start(struct elf_edit *edit, const struct elf_file *elf)
{
    *edit =
        (struct elf_edit){.elf = elf, .names.memory = elf->memory, .kept_size = elf->bytes.size, .page = SMALLEST_PAGE};
    memcpy(&edit->header, elf->bytes.data, sizeof edit->header);
    if (elf->section_count > MOST_HEADERS || elf->segment_count > MOST_HEADERS ||
        edit->header.e_shentsize != sizeof(Elf64_Shdr) || edit->header.e_shstrndx >= elf->section_count ||
        !read_segments(edit))
        return elf_error(elf, "cannot be extended: it is not linked, or its headers are not those of a loadable file");
    for (size_t i = 0; i < elf->section_count; i++)
        memcpy(VECTOR_PUSH(elf->memory, edit->sections),
               elf->bytes.data + edit->header.e_shoff + i * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
    buffer_append_slice(&edit->names, elf->sections[edit->header.e_shstrndx].contents);
    find_base(edit);
    return offset_of_base(edit) - edit->kept_size <= LARGEST_HOLE ||
           elf_error(elf, "cannot be extended: it is a program with more than 4 GiB of zero-filled data");
}

void elf_edit_reclaim(struct elf_edit *edit, size_t section)
{
    const struct elf_file *elf = edit->elf;
    const uint64_t start = edit->header.e_phoff - edit->header.e_phoff % edit->page;
    const struct elf_section *own = &elf->sections[section];
    bool is_alone = edit->header.e_shoff == align_up(own->offset + own->size, 8) && own->offset > start &&
                    edit->header.e_shoff + elf->section_count * sizeof(Elf64_Shdr) == elf->bytes.size &&
                    first_load(edit)->p_offset < start;
    for (size_t i = 1; i < elf->section_count; i++)
        is_alone &= i == section || elf->sections[i].offset + elf->sections[i].contents.size <= start;
    if (!is_alone)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < edit->segments.count; i++)
        if (edit->segments.items[i].p_type != PT_LOAD || edit->segments.items[i].p_offset < start)
            edit->segments.items[kept++] = edit->segments.items[i];
    edit->segments.count = kept;
    edit->kept_size = start;
    find_base(edit);
}

void elf_edit_patch(struct elf_edit *edit, uint64_t offset, struct slice bytes)
{
    *VECTOR_PUSH(edit->elf->memory, edit->patches) = (struct file_patch){offset, bytes};
}

void elf_edit_store(struct elf_edit *edit, uint64_t offset, const void *value, size_t size)
{
    elf_edit_patch(edit, offset, (struct slice){memcpy(memory_alloc(edit->elf->memory, size, 1), value, size), size});
}

uint64_t elf_edit_reserve(struct elf_edit *edit, uint64_t size, uint64_t alignment)
{
    alignment = alignment < edit->page ? edit->page : alignment < LARGEST_PAGE ? alignment : LARGEST_PAGE;
    const uint64_t address = align_up(edit->end, alignment);
    edit->end = address + size;
    return address;
}

static bool has_name(const struct elf_edit *edit, struct slice name)
{
    return memmem(edit->names.data, edit->names.size, name.data, name.size);
}

size_t elf_edit_add_section(struct elf_edit *edit, const struct elf_section *like, const char *prefix)
{
    struct buffer name = {.memory = edit->elf->memory};
    buffer_printf(&name, "%s%.*s", prefix, SLICE_ARGS(like->name));
    if (has_name(edit, buffer_slice(&name)))
        buffer_printf(&name, ".%zu", edit->sections.count);
    const uint32_t name_offset = elf_add_string(&edit->names, buffer_slice(&name));
    *VECTOR_PUSH(edit->elf->memory, edit->sections) =
        (Elf64_Shdr){.sh_name = name_offset,
                     .sh_type = like->type,
                     .sh_flags = like->flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR),
                     .sh_addralign = like->alignment};
    return edit->sections.count - 1;
}

void elf_edit_move(struct elf_edit *edit, size_t section, uint64_t address, struct slice bytes)
{
    edit->sections.items[section].sh_addr = address;
    edit->sections.items[section].sh_size = bytes.size;
    *VECTOR_PUSH(edit->elf->memory, edit->moved) = (struct moved_section){section, bytes};
}

static int compare_patches(const void *left, const void *right)
{
    const uint64_t a = ((const struct file_patch *)left)->offset;
    const uint64_t b = ((const struct file_patch *)right)->offset;
    return (a > b) - (a < b);
}

void append_patched(struct slice file, struct file_patch *patches, size_t count, struct image *out)
{
    sort_unless_sorted(patches, count, sizeof *patches, compare_patches);
    for (size_t i = 0; i < count; i++) {
        const struct file_patch *patch = &patches[i];
        if (patch->offset < out->size || patch->offset > file.size || patch->bytes.size > file.size - patch->offset)
            continue;
        image_append(out, file.data + out->size, patch->offset - out->size);
        if (patch->bytes.data)
            image_append(out, patch->bytes.data, patch->bytes.size);
        else
            image_pad_to(out, out->size + patch->bytes.size);
    }
    image_append(out, file.data + out->size, file.size - out->size);
}

static Elf64_Phdr segment_of(uint32_t type, const Elf64_Shdr *section, uint64_t alignment)
{
    const uint32_t flags =
        PF_R | (section->sh_flags & SHF_WRITE ? PF_W : 0) | (section->sh_flags & SHF_EXECINSTR ? PF_X : 0);
    return (Elf64_Phdr){
        type,     flags, section->sh_offset, section->sh_addr, section->sh_addr, section->sh_size, section->sh_size,
        alignment};
}

// A section joins the segment before it if their permissions agree.
static void add_load(struct elf_edit *edit, const Elf64_Shdr *section)
{
    const Elf64_Phdr load = segment_of(PT_LOAD, section, edit->page);
    Elf64_Phdr *last = &edit->segments.items[edit->segments.count - 1];
    if (last->p_type == PT_LOAD && last->p_vaddr > edit->table && last->p_flags == load.p_flags)
        last->p_filesz = last->p_memsz = load.p_vaddr + load.p_memsz - last->p_vaddr;
    else
        *VECTOR_PUSH(edit->elf->memory, edit->segments) = load;
}

// One PT_NOTE may have spanned the moved notes and others, so each section of notes gets its own.
static void list_notes_again(struct elf_edit *edit)
{
    size_t kept = 0;
    for (size_t i = 0; i < edit->segments.count; i++)
        if (edit->segments.items[i].p_type != PT_NOTE)
            edit->segments.items[kept++] = edit->segments.items[i];
    edit->segments.count = kept;
    for (const Elf64_Shdr *each = edit->sections.items; each < edit->sections.items + edit->sections.count; each++)
        if (each->sh_type == SHT_NOTE && each->sh_flags & SHF_ALLOC)
            *VECTOR_PUSH(edit->elf->memory, edit->segments) = segment_of(PT_NOTE, each, each->sh_addralign);
}

// Gives the moved sections that are loaded their offsets and their segments. False if there is none.
static bool make_segments(struct elf_edit *edit)
{
    const uint64_t offset = offset_of_base(edit);
    const size_t table = edit->segments.count;
    Elf64_Shdr own = {.sh_addr = edit->table, .sh_offset = offset + (edit->table - edit->base)};
    bool moves_notes = false;
    for (size_t i = 0; i < edit->moved.count; i++) {
        Elf64_Shdr *section = &edit->sections.items[edit->moved.items[i].index];
        if (!(section->sh_flags & SHF_ALLOC))
            continue;
        if (edit->segments.count == table)
            add_load(edit, &own);
        section->sh_offset = offset + (section->sh_addr - edit->base);
        add_load(edit, section);
        moves_notes |= section->sh_type == SHT_NOTE;
    }
    if (edit->segments.count == table)
        return false;
    if (moves_notes)
        list_notes_again(edit);
    own.sh_size = edit->segments.count * sizeof(Elf64_Phdr);
    for (Elf64_Phdr *each = edit->segments.items; each < edit->segments.items + edit->segments.count; each++) {
        if (each->p_type == PT_PHDR)
            *each = segment_of(PT_PHDR, &own, each->p_align);
        else if (each->p_type == PT_LOAD && each->p_vaddr == edit->table)
            each->p_filesz = each->p_memsz = own.sh_size;
    }
    edit->header.e_phoff = own.sh_offset;
    edit->header.e_phnum = (uint16_t)edit->segments.count;
    return true;
}

static void append_moved(struct elf_edit *edit, uint64_t loaded, struct image *out)
{
    for (size_t i = 0; i < edit->moved.count; i++) {
        const struct moved_section *moved = &edit->moved.items[i];
        Elf64_Shdr *section = &edit->sections.items[moved->index];
        if ((section->sh_flags & SHF_ALLOC) != loaded)
            continue;
        section->sh_offset = loaded ? section->sh_offset : align_up(out->size, 8);
        image_pad_to(out, section->sh_offset);
        image_append(out, moved->bytes.data, moved->bytes.size);
    }
}

void elf_edit_finish(struct elf_edit *edit, struct image *out)
{
    const struct elf_file *elf = edit->elf;
    if (edit->sections.count > elf->section_count)
        elf_edit_move(edit, edit->header.e_shstrndx, 0, buffer_slice(&edit->names));
    // The image borrows the header, and so sees what is entered in it below.
    elf_edit_patch(edit, 0, (struct slice){(const char *)&edit->header, sizeof edit->header});
    append_patched((struct slice){elf->bytes.data, edit->kept_size}, edit->patches.items, edit->patches.count, out);
    if (!edit->moved.count)
        return;
    if (make_segments(edit)) {
        image_pad_to(out, edit->header.e_phoff);
        image_append(out, edit->segments.items, edit->segments.count * sizeof(Elf64_Phdr));
    }
    append_moved(edit, SHF_ALLOC, out);
    append_moved(edit, 0, out);
    elf_append_section_table(out, &edit->header, edit->sections.items, edit->sections.count, edit->header.e_shstrndx);
}
