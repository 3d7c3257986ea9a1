// The generated instruction tables, and the ways into them.
#ifndef WAVESMITH_ISA_FORMS_H
#define WAVESMITH_ISA_FORMS_H

#include "isa/form_types.h"
#include "isa/generated_tables.h"

#define CLASS(name) (1U << OPERAND_CLASS_##name)
#define VECTOR_CLASSES (CLASS(VGPR) | CLASS(AGPR) | CLASS(LOW_VGPR) | CLASS(HALF) | CLASS(LOW_HALF))

extern const struct form all_forms[FORM_COUNT]; // Generations share what is equal. The first stands for "none".
extern const uint16_t form_rows[FORM_COUNT];    // Equal for the forms of one instruction, in any generation.
extern const uint16_t row_operations[];
extern const struct form_run selected_runs[];
extern const struct layout all_layouts[];
extern const uint32_t all_fillers[][LAYOUT_WORDS];
extern const struct slot all_slots[];
extern const uint16_t layout_slots[];
extern const struct behaviour all_behaviours[];

extern const struct name mnemonic_names[], word_names[];
extern const char mnemonic_text[], word_text[];
extern const uint16_t mnemonic_hash[], word_hash[];
extern const uint16_t mnemonic_forms[GENERATION_COUNT][MNEMONIC_COUNT]; // An alias has its instruction's entry.
extern const struct word all_words[];

extern const uint16_t decode_prefixes[GENERATION_COUNT][2][1 << PREFIX_BITS];
extern const struct decode_table decode_tables[];
extern const struct usual_size usual_sizes[];
extern const struct decode_list decode_lists[];
extern const uint16_t decode_candidates[];

static inline const struct layout *form_layout(const struct form *form)
{
    return &all_layouts[form->layout];
}

// The words of an instruction before its opcode and any operand are put in.
static inline void initial_words(const struct target *target, const struct layout *layout,
                                 uint32_t out[restrict LAYOUT_WORDS])
{
    const uint32_t wanted = target_has(target, FEATURE_ZERO_UNUSED_SOURCES) ? 0 : UINT32_MAX;
    for (size_t i = 0; i < LAYOUT_WORDS; i++)
        out[i] = layout->initial[i] ^ (all_fillers[layout->filler][i] & wanted);
}

// The operands come first, and then the modifiers.
static inline const struct slot *layout_slot(const struct layout *layout, size_t index)
{
    return &all_slots[layout_slots[layout->slots + index]];
}

static inline const struct slot *layout_modifier(const struct layout *layout, size_t index)
{
    return layout_slot(layout, layout->operand_count + index);
}

// What it does, whatever its encoding, generation and mnemonic.
static inline enum operation form_operation(const struct form *form)
{
    return row_operations[form_rows[form - all_forms]];
}

static inline bool form_has_trait(const struct form *form, enum trait trait)
{
    return all_behaviours[form->behaviour].traits >> trait & 1;
}

// It jumps or reads the PC.
static inline bool form_uses_address(const struct form *form)
{
    return all_behaviours[form->behaviour].traits & (UINT64_C(1) << TRAIT_JUMPS | UINT64_C(1) << TRAIT_READS_PC);
}

// It uses an address, ends the program, or is of the control class.
static inline bool form_controls_flow(const struct form *form)
{
    return form_uses_address(form) || form_has_trait(form, TRAIT_ENDS_PROGRAM) ||
           all_behaviours[form->behaviour].instruction_class == INSTRUCTION_CLASS_CONTROL;
}

static inline const char *form_family_name(const struct form *form)
{
    return family_names[all_behaviours[form->behaviour].family];
}

static inline struct slice mnemonic_name(size_t mnemonic)
{
    return (struct slice){mnemonic_text + mnemonic_names[mnemonic].offset, mnemonic_names[mnemonic].size};
}

// NULL if the generation lacks the mnemonic. The others follow it, up to one with FORM_LAST.
static inline const struct form *first_form(unsigned generation, size_t mnemonic)
{
    const size_t first = mnemonic_forms[generation][mnemonic];
    return first ? &all_forms[first] : NULL;
}

#define FOR_FORMS(first, each)                                                                                         \
    for (const struct form *each = (first); each; (each) = (each)->flags & FORM_LAST ? NULL : (each) + 1)

// Whether the target has any of a mnemonic's forms.
bool exists_on(const struct target *target, const struct form *forms);

// The target's forms of what any generation calls `mnemonic`, or NULL.
const struct form *forms_by_any_name(const struct target *target, size_t mnemonic);

static inline int find_hashed_name(struct slice name, const uint16_t *hash, size_t hash_size, const struct name *names,
                                   const char *text)
{
    if (name.size - 1 >= NAME_PADDING)
        return -1;
    const struct name_key key = key_of_name(name.data, name.size);
    for (size_t place = hash_name_key(key); hash[place % hash_size]; place++) {
        const int number = hash[place % hash_size] - 1;
        const char *candidate = text + names[number].offset;
        const struct name_key other = key_of_name(candidate, name.size);
        if (!((key.head ^ other.head) | (key.middle ^ other.middle) | (key.tail ^ other.tail) |
              (name.size ^ names[number].size)) &&
            (name.size <= KEYED_NAME_SIZE || memcmp(candidate, name.data, name.size) == 0))
            return number;
    }
    return -1;
}

// These two read up to 7 bytes past the name. find_mnemonic() gives -1 for an unknown one.
static inline int find_mnemonic(struct slice name)
{
    return find_hashed_name(name, mnemonic_hash, MNEMONIC_HASH_SIZE, mnemonic_names, mnemonic_text);
}

static inline const struct word *find_word(struct slice name)
{
    const int number = find_hashed_name(name, word_hash, WORD_HASH_SIZE, word_names, word_text);
    return number < 0 ? NULL : &all_words[number];
}

enum suffix long_suffix_of(struct slice name);
const char *suffix_text(enum suffix suffix);

// Takes an encoding suffix off the end of the name, if it has one.
static inline enum suffix split_suffix(struct slice *name)
{
    const uint32_t tail = name->size > 4 ? load32(name->data + name->size - 4) : 0;
    if (tail == load32("_dpp") || tail == load32("sdwa")) {
        const enum suffix suffix = long_suffix_of(*name);
        name->size -= suffix ? strlen(suffix_text(suffix)) : 0;
        return suffix;
    }
    const enum suffix suffix = tail == load32("_e32") ? SUFFIX_E32 : tail == load32("_e64") ? SUFFIX_E64 : SUFFIX_NONE;
    name->size -= suffix ? 4 : 0;
    return suffix;
}

// Whether a mnemonic with this suffix may be this form.
static inline bool suffix_allows(enum suffix written, const struct form *form)
{
    return !written || written == form->suffix || (written == SUFFIX_E32 && !form->suffix);
}

// NULL if the layout has no such operand or modifier.
const struct slot *find_slot(const struct layout *layout, enum field field);
const struct slot *find_modifier(const struct layout *layout, enum field field);

// The count of modifiers if the layout has no such one.
size_t modifier_index(const struct layout *layout, enum field field);

// What the word means on the target, or NULL if it is no register there.
const struct register_row *find_register(const struct target *target, const struct word *word);

static inline enum width width_of(unsigned count)
{
    return count <= 1 ? WIDTH_ONE : count == 2 ? WIDTH_TWO : WIDTH_MORE;
}

#endif
