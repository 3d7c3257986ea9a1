#include "object/layout.h"

#include <elf.h>

enum tag_value { VALUE_NUMBER, VALUE_TEXT, VALUE_COMPUTED };

struct word {
    char name[16];
    uint32_t number;
    uint8_t words; // An enum layout_words.
    uint8_t value; // An enum tag_value.
};

#define SEGMENT(name) {#name, PT_##name, SEGMENT_TYPES, VALUE_NUMBER}
#define TAG(name, value) {#name, DT_##name, DYNAMIC_TAGS, VALUE_##value}

static const struct word known_words[] = {
    SEGMENT(LOAD),
    SEGMENT(DYNAMIC),
    SEGMENT(INTERP),
    SEGMENT(NOTE),
    SEGMENT(PHDR),
    SEGMENT(GNU_EH_FRAME),
    SEGMENT(GNU_STACK),
    SEGMENT(GNU_RELRO),
    TAG(NEEDED, TEXT),
    TAG(SONAME, TEXT),
    TAG(RPATH, TEXT),
    TAG(RUNPATH, TEXT),
    TAG(SYMBOLIC, NUMBER),
    TAG(DEBUG, NUMBER),
    TAG(TEXTREL, NUMBER),
    TAG(FLAGS, NUMBER),
    TAG(FLAGS_1, NUMBER),
    TAG(RELA, COMPUTED),
    TAG(RELASZ, COMPUTED),
    TAG(RELAENT, COMPUTED),
    TAG(RELACOUNT, COMPUTED),
    TAG(SYMTAB, COMPUTED),
    TAG(SYMENT, COMPUTED),
    TAG(STRTAB, COMPUTED),
    TAG(STRSZ, COMPUTED),
    TAG(GNU_HASH, COMPUTED),
    TAG(HASH, COMPUTED),
    TAG(INIT_ARRAY, COMPUTED),
    TAG(INIT_ARRAYSZ, COMPUTED),
    TAG(FINI_ARRAY, COMPUTED),
    TAG(FINI_ARRAYSZ, COMPUTED),
};

static const struct word *find_word(enum layout_words words, int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(known_words); i++)
        if (known_words[i].words == words && known_words[i].number == number)
            return &known_words[i];
    return NULL;
}

const char *layout_word(enum layout_words words, int64_t number)
{
    const struct word *word = find_word(words, number);
    return word ? word->name : NULL;
}

bool layout_number(enum layout_words words, struct slice word, int64_t *number)
{
    for (size_t i = 0; i < COUNT_OF(known_words); i++) {
        if (known_words[i].words == words && slice_is(word, known_words[i].name)) {
            *number = known_words[i].number;
            return true;
        }
    }
    return false;
}

bool dynamic_tag_takes_text(int64_t tag)
{
    const struct word *word = find_word(DYNAMIC_TAGS, tag);
    return word && word->value == VALUE_TEXT;
}

bool dynamic_tag_is_computed(int64_t tag)
{
    const struct word *word = find_word(DYNAMIC_TAGS, tag);
    return word && word->value == VALUE_COMPUTED;
}
