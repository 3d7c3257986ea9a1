// Writes the forms, their layouts and slots, and the hashed names that lead to them.
#include "emit.h"

#include <inttypes.h>

static void emit_pieces(struct buffer *out, const struct piece *pieces, size_t count)
{
    buffer_append_char(out, '{');
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "{%u,%u},", pieces[i].low, pieces[i].width);
    buffer_append_text(out, "},");
}

static void emit_slot(struct buffer *out, const struct slot *slot)
{
    buffer_printf(out, "{0x%x,0x%x,0x%x,%u,%u,", slot->accepts, slot->decodes, slot->flags, slot->initial, slot->base);
    emit_pieces(out, slot->pieces, MAX_PIECES);
    for (const uint8_t *byte = &slot->field; byte < slot->grows; byte++)
        buffer_printf(out, "%u,", *byte);
    buffer_printf(out, "{%u,%u,%u,%u}},\n", slot->grows[0], slot->grows[1], slot->grows[2], slot->grows[3]);
}

void emit_words(struct buffer *out, const uint32_t words[LAYOUT_WORDS])
{
    buffer_printf(out, "{0x%x,0x%x,0x%x,0x%x},", words[0], words[1], words[2], words[3]);
}

static void emit_layout(struct buffer *out, const struct layout *layout)
{
    buffer_append_char(out, '{');
    emit_words(out, layout->mask);
    emit_words(out, layout->value);
    emit_words(out, layout->initial);
    buffer_printf(out, "%u,0x%x,%u,%u,%u,%u,%u,%d,%d,%u,", layout->slots, layout->rules, layout->operand_count,
                  layout->modifier_count, layout->least_written, layout->most_written, layout->size,
                  layout->has_required, layout->has_step, layout->filler);
    emit_pieces(out, layout->opcode, COUNT_OF(layout->opcode));
    buffer_append_text(out, "},\n");
}

static void emit_shared_parts(const struct forms *forms, struct buffer *out)
{
    buffer_append_text(out, "const struct slot all_slots[] = {\n");
    FOR_EACH (forms->slots.values, slot)
        emit_slot(out, *slot);
    buffer_append_text(out, "};\nconst uint16_t layout_slots[] = {\n");
    FOR_EACH (forms->layout_slots, number)
        buffer_printf(out, "%u,", *number);
    buffer_append_text(out, "\n};\n_Alignas(64) const struct layout all_layouts[] = {\n");
    FOR_EACH (forms->layouts.values, layout)
        emit_layout(out, *layout);
    buffer_append_text(out, "};\nconst uint32_t all_fillers[][LAYOUT_WORDS] = {\n");
    FOR_EACH (forms->fillers.values, words)
        emit_words(out, *words);
    buffer_append_text(out, "};\nconst struct behaviour all_behaviours[] = {\n");
    FOR_EACH (forms->behaviours.values, value) {
        const struct behaviour *behaviour = *value;
        buffer_printf(out, "{0x%" PRIx64 "U,%u,%u},\n", behaviour->traits, behaviour->instruction_class,
                      behaviour->family);
    }
    buffer_append_text(out, "};\n");
}

struct names {
    VECTOR(const char *) all;
};

// Writes KIND_text, KIND_names and KIND_hash, an open-addressed table of name numbers plus one that is a quarter full.
static void emit_names(const char *kind, const struct names *names, struct output *output)
{
    struct buffer *out = &output->forms;
    size_t capacity = 1;
    while (capacity < 3 * names->all.count)
        capacity *= 2;
    uint16_t *hash = MEMORY_ARRAY(out->memory, uint16_t, capacity);
    buffer_printf(out, "const struct name %s_names[] = {\n", kind);
    for (size_t i = 0, offset = 0; i < names->all.count; i++) {
        char padded[NAME_PADDING + 8] = {0};
        const size_t size = strlen(strncpy(padded, names->all.items[i], NAME_PADDING));
        size_t place = hash_isa_name(padded, size);
        while (hash[place % capacity])
            place++;
        hash[place % capacity] = (uint16_t)(i + 1);
        buffer_printf(out, "{%zu,%zu},", offset, size);
        offset += size + 1;
    }
    buffer_printf(out, "\n};\nconst char %s_text[] =\n", kind);
    FOR_EACH (names->all, name)
        buffer_printf(out, "\"%s\\0\"\n", *name);
    buffer_printf(out, "\"%*s\";\nconst uint16_t %s_hash[] = {\n", NAME_PADDING, "", kind);
    for (size_t i = 0; i < capacity; i++)
        buffer_printf(out, "%u,", hash[i]);
    buffer_append_text(out, "\n};\n");
    buffer_append_text(&output->enums, "enum { ");
    emit_upper(&output->enums, kind);
    buffer_printf(&output->enums, "_COUNT = %zu, ", names->all.count);
    emit_upper(&output->enums, kind);
    buffer_printf(&output->enums, "_HASH_SIZE = %zu };\n", capacity);
}

static void emit_mnemonics(const struct forms *forms, struct output *output)
{
    struct buffer *out = &output->forms;
    struct names names = {0};
    FOR_EACH (forms->mnemonics, mnemonic)
        *VECTOR_PUSH(out->memory, names.all) = (*mnemonic)->name;
    emit_names("mnemonic", &names, output);
    buffer_append_text(out, "const uint16_t mnemonic_forms[GENERATION_COUNT][MNEMONIC_COUNT] = {\n");
    for (size_t generation = 0; generation < forms->description->catalog->generations->members.count; generation++) {
        buffer_append_char(out, '{');
        FOR_EACH (forms->mnemonics, mnemonic)
            buffer_printf(out, "%zu,", forms->all.items[(*mnemonic)->first_form[generation]].number);
        buffer_append_text(out, "},\n");
    }
    buffer_append_text(out, "};\n");
}

struct words {
    struct memory *memory;
    struct names names;
    VECTOR(struct word) meanings;
};

static struct word *word_named(struct words *words, const char *name)
{
    for (size_t i = 0; i < words->names.all.count; i++)
        if (same(words->names.all.items[i], name))
            return &words->meanings.items[i];
    *VECTOR_PUSH(words->memory, words->names.all) = name;
    return memset(VECTOR_PUSH(words->memory, words->meanings), 0, sizeof(struct word));
}

static void add_modifier_words(const struct forms *forms, struct words *words)
{
    const struct description *description = forms->description;
    const int flag = find_member(description->notations, SLICE("flag"));
    const int hidden = find_member(description->notations, SLICE("hidden"));
    bool seen[UINT8_MAX + 1] = {false};
    FOR_EACH (forms->layouts.values, value) {
        const struct layout *layout = *value;
        for (size_t i = 0; i < layout->modifier_count; i++) {
            const struct slot *slot =
                forms->slots.values.items[forms->layout_slots.items[layout->slots + layout->operand_count + i]];
            if (seen[slot->field] || slot->notation == hidden)
                continue;
            seen[slot->field] = true;
            const char *name = description->formats.field_names->members.items[slot->field];
            *word_named(words, name) = (struct word){.field = slot->field, .is_flag = slot->notation == flag};
            if (slot->notation == flag) {
                struct buffer negated = {.memory = words->memory};
                buffer_printf(&negated, "no%s", name);
                *word_named(words, buffer_text(&negated)) = (struct word){0, slot->field, true, true};
            }
        }
    }
}

// spelling FIELD WORD...      A word that ends in "!" stands alone, as a flag does.
static void add_spellings(const struct description *description, struct words *words)
{
    FOR_DECLARATIONS (description->catalog->reader, "spelling", spelling) {
        const struct line *head = &spelling->head;
        if (!expect_words(description->catalog->reader, head, 3, SIZE_MAX, "spelling FIELD WORD..."))
            continue;
        const int field =
            expect_member(description->catalog, head, description->formats.field_names, slice_of(head->words[1]));
        for (size_t i = 2; i < head->count; i++) {
            struct slice rest = slice_of(head->words[i]);
            const char *name = slice_copy(words->memory, take_until(&rest, "!"));
            *word_named(words, name) = (struct word){.field = (uint8_t)field, .is_flag = rest.data};
        }
    }
}

static void emit_operand_words(const struct forms *forms, struct output *output)
{
    struct words words = {.memory = output->forms.memory};
    add_modifier_words(forms, &words);
    add_spellings(forms->description, &words);
    struct reader *reader = forms->description->catalog->reader;
    FOR_DECLARATIONS (reader, "table", table) {
        if (table->head.count < 2 || !same(table->head.words[1], "register"))
            continue;
        if (table->rows.count > UINT8_MAX)
            report(reader, &table->head, "table register has room for %d rows", UINT8_MAX);
        for (size_t i = table->rows.count; i > 0; i--)
            word_named(&words, table->rows.items[i - 1].words[0])->register_row = (uint8_t)i;
    }
    FOR_EACH (words.names.all, name)
        if (strlen(*name) >= NAME_PADDING)
            report(reader, &whole_description, "the name %s has more than %d characters", *name, NAME_PADDING - 1);
    emit_names("word", &words.names, output);
    buffer_append_text(&output->forms, "const struct word all_words[] = {\n");
    FOR_EACH (words.meanings, word)
        buffer_printf(&output->forms, "{%u,%u,%d,%d},\n", word->register_row, word->field, word->is_flag,
                      word->negated);
    buffer_append_text(&output->forms, "};\n");
}

void emit_forms(const struct forms *forms, struct output *output)
{
    struct buffer *out = &output->forms;
    struct reader *reader = forms->description->catalog->reader;
    check_index(reader, forms->distinct.count, "forms"); // No form has more than one layout.
    check_bits(reader, forms->behaviours.values.count, BEHAVIOUR_BITS, "sets of traits");
    check_index(reader, forms->slots.values.count, "slots");
    check_index(reader, forms->layout_slots.count, "slots of layouts");
    check_index(reader, forms->mnemonics.count, "mnemonics");
    if (!end_stage(reader))
        return;
    emit_shared_parts(forms, out);
    buffer_append_text(out, "const struct form all_forms[FORM_COUNT] = {\n");
    FOR_EACH (forms->distinct, index) {
        const struct form *form = &forms->all.items[*index].form;
        buffer_printf(out, "{0x%x,%u,%u,0x%x,%u,%u,%u},\n", form->opcode, form->layout, form->mnemonic, form->flags,
                      form->suffix, form->condition, form->behaviour);
    }
    buffer_append_text(out, "};\nconst uint16_t form_rows[FORM_COUNT] = {\n");
    FOR_EACH (forms->distinct, index) {
        const struct instruction_row *row = forms->all.items[*index].row;
        buffer_printf(out, "%td,", row ? row - forms->description->instructions.items : 0);
    }
    buffer_append_text(out, "\n};\nconst uint16_t row_operations[] = {\n");
    FOR_EACH (forms->description->instructions, row)
        buffer_printf(out, "%d,", row->operation);
    buffer_append_text(out, "\n};\n");
    buffer_printf(&output->enums, "enum { FORM_COUNT = %zu };\n", forms->distinct.count);
    emit_mnemonics(forms, output);
    emit_operand_words(forms, output);
    emit_decoder(forms, output);
    emit_plans(forms, output);
}
